package dev.stayline.cli.session;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelOutcome;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "cancel", description = "Cancel the running turn. Queued prompts still run.")
public final class CancelCommand extends ClientCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "SESSION",
      description = "Default: the only session with a running turn.")
  @Nullable String session;

  @Option(names = "--all", description = "Drop the queued prompts too.")
  boolean all;

  @Override
  public Integer call() {
    SessionDetail busy =
        sessionIn(
            session,
            "at work",
            SessionState.STARTING,
            SessionState.RUNNING,
            SessionState.REQUIRES_ACTION);
    if (all) {
      busy.queue()
          .reversed()
          .forEach(queued ->
              ask(TurnOperations.CANCEL, new CancelTurn(busy.sessionId(), queued.submissionId())));
    }
    // Naming the turn keeps a repeat of this call from cancelling the next one.
    CancelOutcome outcome =
        ask(TurnOperations.CANCEL, new CancelTurn(busy.sessionId(), busy.submissionId()));
    return report(outcome, outcome.cancelled() ? "Cancelled." : "There was nothing to cancel.");
  }
}
