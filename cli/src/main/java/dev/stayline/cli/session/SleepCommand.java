package dev.stayline.cli.session;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SleepSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "sleep",
    description = "Stop an idle session's agent. The next prompt starts it again.")
public final class SleepCommand extends ClientCommand {
  @Parameters(paramLabel = "SESSION", description = "A session's id, or its first characters.")
  String session = "";

  @Option(names = "--force", description = "Stop it even if it cannot restore the conversation.")
  boolean force;

  @Override
  public Integer call() {
    String id = session(session).sessionId();
    return report(
        ask(SessionOperations.SLEEP, new SleepSession(id, force)),
        "The session " + id + " is asleep.");
  }
}
