package dev.stayline.cli.session;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SleepSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "sleep", description = "End an idle session's agent until the next prompt.")
public final class SleepCommand extends ClientCommand {
  @Parameters(paramLabel = "SESSION", description = "An id, or the start of one.")
  String session = "";

  @Option(names = "--force", description = "Even if the agent will forget the conversation.")
  boolean force;

  @Override
  public Integer call() {
    String id = session(session).sessionId();
    return report(
        ask(SessionOperations.SLEEP, new SleepSession(id, force)),
        "The session " + id + " is asleep.");
  }
}
