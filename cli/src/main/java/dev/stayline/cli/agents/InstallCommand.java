package dev.stayline.cli.agents;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.LocalGateway;
import dev.stayline.cli.display.Printable;
import dev.stayline.client.Endpoint;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.InstallOperations;
import dev.stayline.protocol.operation.InstallOperations.InstallProgress;
import dev.stayline.protocol.operation.InstallOperations.InstallRef;
import dev.stayline.protocol.operation.InstallOperations.InstallState;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "install",
    description =
        "Install an agent on the gateway's machine, at the version that this release is tested with. It needs npm.")
public final class InstallCommand extends ClientCommand {
  @Parameters(paramLabel = "AGENT", description = "claude, codex, opencode, gemini or copilot.")
  String agent = "";

  @Override
  public Integer call() throws IOException, ConfigException, InterruptedException {
    if (endpoint() instanceof Endpoint.Local) {
      LocalGateway.join(io).close();
    }
    InstallProgress done = install(this, agent);
    return report(done, "%s. Next: stayline login %s".formatted(done.message(), agent));
  }

  /** Shows its progress, and refuses if it fails. */
  static InstallProgress install(ClientCommand command, String agent) {
    Io io = command.io;
    InstallRef which = new InstallRef(agent);
    InstallProgress progress = command.ask(InstallOperations.START, which);
    if (!io.colour()) {
      io.note(progress.message());
    }
    while (progress.state() == InstallState.RUNNING) {
      rewriteLine(io, progress.message());
      progress = command.ask(InstallOperations.WATCH, which);
    }
    rewriteLine(io, "");
    if (progress.state() == InstallState.FAILED) {
      throw ErrorCode.AGENT_UNAVAILABLE.because("%s", progress.message());
    }
    return progress;
  }

  private static void rewriteLine(Io io, String text) {
    if (io.colour()) {
      io.err().print("\r\033[K" + Printable.line(text));
    }
  }
}
