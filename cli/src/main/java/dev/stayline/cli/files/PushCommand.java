package dev.stayline.cli.files;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Amounts;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.display.ProgressLine;
import dev.stayline.client.Transfers;
import dev.stayline.ground.disk.FileErrors;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import dev.stayline.protocol.operation.WorkspaceOperations.FileType;
import dev.stayline.protocol.operation.WorkspaceOperations.StatFile;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "push",
    description =
        "Upload a file into a session's folder. An interrupted transfer resumes, even if you run the command again.")
public final class PushCommand extends ClientCommand {
  @Parameters(
      index = "0",
      paramLabel = "SESSION",
      description = "A session's id, or its first characters.")
  String session = "";

  @Parameters(index = "1", paramLabel = "FILE")
  Path file = Path.of("");

  @Parameters(
      index = "2",
      arity = "0..1",
      paramLabel = "PATH",
      description =
          "Where to put it: a file or a folder in the session's folder. Default: the file's own name.")
  String path = "";

  @Option(names = "--force", description = "Replace the file if it exists.")
  boolean force;

  @Override
  public Integer call() throws InterruptedException {
    if (!Files.isRegularFile(file)) {
      throw new WrongUse(
          file
              + (Files.exists(file)
                  ? " is not a regular file. Pack a folder with tar first"
                  : " does not exist"));
    }
    String id = session(session).sessionId();
    String target =
        path.isEmpty()
            ? file.getFileName().toString()
            : path.endsWith("/") || isFolder(id) ? path + "/" + file.getFileName() : path;
    FileStat written;
    try (ProgressLine progress =
        new ProgressLine(io.err(), file.getFileName().toString(), io.interactive())) {
      written =
          new Transfers(client(), new WorkspaceRef(id, null), progress).push(file, target, force);
    } catch (IOException e) {
      throw FileErrors.about(file.toString(), e);
    } catch (StaylineException e) {
      throw e.is(ErrorCode.EEXIST)
          ? ErrorCode.EEXIST.because(
              "'%s' is there already, with other content. --force replaces it", target)
          : e;
    }
    return report(
        written,
        "Pushed %s (%s).".formatted(Printable.line(written.path()), Amounts.bytes(written.size())));
  }

  private boolean isFolder(String sessionId) {
    try {
      return ask(WorkspaceOperations.STAT, new StatFile(sessionId, null, path, null)).type()
          == FileType.FOLDER;
    } catch (StaylineException toldAgainByTheUpload) {
      return false;
    }
  }
}
