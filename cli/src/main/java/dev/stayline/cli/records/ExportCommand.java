package dev.stayline.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.cli.common.SessionCommand;
import dev.stayline.cli.display.Markdown;
import dev.stayline.cli.display.Printable;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProofOperations;
import dev.stayline.protocol.operation.ProofOperations.ExportPart;
import dev.stayline.protocol.operation.ProofOperations.ExportSession;
import dev.stayline.protocol.operation.SessionDetail;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "export",
    description = "Write a session's signed transcript, which `stayline verify` checks.")
public final class ExportCommand extends SessionCommand {
  @Option(
      names = "--markdown",
      description = "Write Markdown instead, which is for reading and cannot be verified.")
  boolean markdown;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Default: standard output. A name that ends in .md means --markdown.")
  @Nullable Path output;

  @Override
  public Integer call() throws IOException {
    SessionDetail chosen = session(session);
    if (output == null) {
      write(chosen, io.out(), io.interactive());
      return DONE;
    }
    requireFilePath(output);
    PrivateFile.write(
        output,
        file ->
            write(chosen, new PrintStream(new BufferedOutputStream(file), false, UTF_8), false));
    return report(Json.object().put("file", output.toString()), "Wrote " + output + ".");
  }

  public static void requireFilePath(Path output) {
    Path folder = output.toAbsolutePath().getParent();
    if (folder == null
        || !Files.isDirectory(folder)
        || (Files.exists(output) && !Files.isRegularFile(output))) {
      throw new WrongUse("--output takes a file in a folder that exists");
    }
  }

  private void write(SessionDetail session, PrintStream out, boolean terminal) throws IOException {
    String id = session.sessionId();
    Markdown reading =
        markdown || String.valueOf(output).endsWith(".md")
            ? new Markdown(out, session, authorNames(id))
            : null;
    String cursor = null;
    do {
      ExportPart part = ask(ProofOperations.EXPORT, new ExportSession(id, cursor));
      if (reading != null) {
        Pattern.compile("\n")
            .splitAsStream(part.text())
            .skip(cursor == null ? 1 : 0)
            .forEach(line -> reading.show(Json.MAPPER.readValue(line, Event.class)));
      } else {
        out.print(terminal ? Printable.json(part.text()) : part.text());
      }
      cursor = part.nextCursor();
      if (reading != null && cursor == null) {
        reading.finish();
      }
      if (out.checkError()) {
        throw new IOException("The transcript could not be written whole");
      }
    } while (cursor != null);
  }
}
