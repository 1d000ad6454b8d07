package dev.stayline.cli.agents;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.feature.sandbox.SandboxOperations;
import dev.stayline.feature.sandbox.SandboxOperations.ExecOutput;
import dev.stayline.feature.sandbox.SandboxOperations.ExecStarted;
import dev.stayline.feature.sandbox.SandboxOperations.ReadExec;
import dev.stayline.feature.sandbox.SandboxOperations.StartExec;
import dev.stayline.protocol.SandboxKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "exec",
    description =
        "Run a command as a session's agent would, in its folder and its sandbox, and exit with its status.",
    customSynopsis = "stayline exec [--json] [--stdin] SESSION -- COMMAND...")
public final class ExecCommand extends ClientCommand {
  @Parameters(index = "0", paramLabel = "SESSION", description = "Its id, or the start of that.")
  String session = "";

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "A program and its arguments. It has no terminal.")
  List<String> command = new ArrayList<>();

  @Option(
      names = {"-i", "--stdin"},
      description = "Give it this command's standard input, which is text.")
  boolean stdin;

  @Override
  public Integer call() throws IOException {
    String sessionId = session(session).sessionId();
    ExecStarted started =
        once(
            SandboxOperations.EXEC,
            new StartExec(sessionId, command, stdin ? io.readInput() : null));
    if (started.sandbox() == SandboxKind.OFF) {
      io.note("The sandbox is off, so this is not confined.");
    }
    AtomicBoolean interrupted = new AtomicBoolean();
    io.onCtrlC(() -> interrupted.set(true));
    while (true) {
      ExecOutput output =
          once(
              SandboxOperations.READ_EXEC,
              new ReadExec(
                  sessionId, started.execId(), interrupted.get() || io.out().checkError()));
      if (json) {
        io.json(output);
      } else {
        io.content(output.stdout());
        io.err().print(Printable.text(output.stderr()));
      }
      if (output.exitCode() != null) {
        return output.exitCode();
      }
    }
  }
}
