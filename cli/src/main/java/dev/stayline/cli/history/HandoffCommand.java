package dev.stayline.cli.history;

import dev.stayline.cli.common.SessionCommand;
import dev.stayline.feature.handover.HandoverOperations;
import dev.stayline.feature.handover.HandoverOperations.HandOff;
import dev.stayline.protocol.operation.SessionDetail;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "handoff", description = "Let another agent or profile take a session over.")
public final class HandoffCommand extends SessionCommand {
  @Option(
      names = {"-a", "--agent"},
      paramLabel = "NAME",
      required = true,
      description = "`stayline agents` lists them.")
  String agent = "";

  @Override
  public Integer call() {
    String id = sessionToChange(session).sessionId();
    io.noteIfAtTerminal("Starting " + agent + "…");
    SessionDetail now = ask(HandoverOperations.HAND_OFF, new HandOff(id, agent));
    return report(
        now,
        now.agent().equals(agent)
            ? "%s has the session %s.".formatted(agent, id)
            : "%s takes over when this turn ends.".formatted(agent));
  }
}
