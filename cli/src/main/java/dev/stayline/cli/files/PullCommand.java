package dev.stayline.cli.files;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Amounts;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.display.ProgressLine;
import dev.stayline.client.Transfers;
import dev.stayline.ground.disk.FileErrors;
import dev.stayline.protocol.ErrorCode;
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
    name = "pull",
    description =
        "Download a file from a session's folder. An interrupted transfer resumes, even if you run the command again.")
public final class PullCommand extends ClientCommand {
  @Parameters(
      index = "0",
      paramLabel = "SESSION",
      description = "A session's id, or its first characters.")
  String session = "";

  @Parameters(index = "1", paramLabel = "PATH")
  String path = "";

  @Parameters(
      index = "2",
      arity = "0..1",
      paramLabel = "FILE",
      description = "Where to save it: a file or a folder on this machine. Default: this folder.")
  String destination = "";

  @Option(names = "--force", description = "Replace the file if it exists.")
  boolean force;

  @Override
  public Integer call() throws InterruptedException {
    String id = session(session).sessionId();
    FileStat there = ask(WorkspaceOperations.STAT, new StatFile(id, null, path, null));
    if (there.type() == FileType.FOLDER) {
      throw ErrorCode.EISDIR.because(
          "'%s' is a folder. Have the agent pack it with tar first", path);
    }
    Path file = io.folder().resolve(destination);
    if (destination.endsWith("/") && !Files.isDirectory(file)) {
      throw ErrorCode.ENOENT.because("The folder %s does not exist", destination);
    }
    Path target = Files.isDirectory(file) ? file.resolve(Path.of(path).getFileName()) : file;
    if (Files.exists(target) && !(force && Files.isRegularFile(target))) {
      throw ErrorCode.EEXIST.because("%s exists already. --force replaces a regular file", target);
    }
    FileStat read;
    try (ProgressLine progress = new ProgressLine(io.err(), path, io.interactive())) {
      read = new Transfers(client(), new WorkspaceRef(id, null), progress).pull(path, target);
    } catch (IOException e) {
      throw FileErrors.about(target.toString(), e);
    }
    return report(
        read,
        "Pulled %s (%s).".formatted(Printable.line(target.toString()), Amounts.bytes(read.size())));
  }
}
