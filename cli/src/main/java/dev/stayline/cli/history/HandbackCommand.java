package dev.stayline.cli.history;

import dev.stayline.cli.common.SessionCommand;
import dev.stayline.feature.handover.HandoverOperations;
import dev.stayline.feature.handover.HandoverOperations.ResumeCommand;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "handback",
    description = "Print the command that goes on with a session in its agent's own program.")
public final class HandbackCommand extends SessionCommand {
  @Option(names = "--done", description = "You have left that program: add what was said there.")
  boolean done;

  @Override
  public Integer call() {
    SessionRef ref = new SessionRef(sessionToChange(session).sessionId());
    if (done) {
      return report(
          ask(HandoverOperations.TAKE_BACK, ref),
          "It is back. `stayline log %s` shows what was said.".formatted(ref.sessionId()));
    }
    ResumeCommand resume = ask(HandoverOperations.HAND_BACK, ref);
    io.note("The agent is asleep. Leave its own program before you send this session a prompt.");
    return report(resume, resume.command());
  }
}
