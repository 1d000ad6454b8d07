package dev.stayline.cli.tasks;

import dev.stayline.cli.common.SessionCommand;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import picocli.CommandLine.Command;

@Command(
    name = "resume",
    description =
        "Tell an agent to go on now, after a pause, a bound, a failure or a failed check.")
public final class ResumeCommand extends SessionCommand {
  @Override
  public Integer call() {
    String id = session(session).sessionId();
    return report(
        once(SessionOperations.RESUME, new SessionRef(id)),
        "It goes on. `stayline wait %s` waits for the end.".formatted(id));
  }
}
