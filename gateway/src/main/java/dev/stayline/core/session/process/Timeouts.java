package dev.stayline.core.session.process;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Deadlines;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.ErrorCode;

/** Does what is due when a session has waited as long as its {@link Deadlines} allow. */
public record Timeouts(
    SessionCheckpoint checkpoint,
    Deadlines deadlines,
    Lifecycle lifecycle,
    SessionEnvironment environment) {
  /** Says whether anything was due. */
  public boolean tick() {
    switch (deadlines.expired()) {
      case NOTHING -> {
        return false;
      }
      case START ->
          lifecycle.fail(
              ErrorCode.AGENT_TIMEOUT
                  .because(
                      "The agent was not ready within %d ms. It may be waiting for a login. %s",
                      environment.limits().millis(Limit.START_WITHIN),
                      environment
                          .agents()
                          .loginAdvice(checkpoint.origin.agent(), checkpoint.handshake))
                  .failure());
      case RESTORE -> lifecycle.giveUpContext("it did not answer the request to restore it");
      case RESTORE_AGAIN -> lifecycle.openOrRestore();
      case SILENCE ->
          requireNonNull(checkpoint.turn).silentSince =
              Ledger.stamp(
                  environment.time().wallMillis()
                      - environment.limits().millis(Limit.SILENT_AFTER));
      case JOBS -> {
        var _ = lookForJobs();
        deadlines.reset();
      }
      case END_OF_REPLAY -> lifecycle.settled();
      case CANCEL -> lifecycle.stop(AgentProcess.Stop.CANCEL_IGNORED);
      case SLEEP -> {
        if (!lookForJobs()) {
          lifecycle.stop(AgentProcess.Stop.SLEEP);
        }
      }
    }
    return true;
  }

  /** Says whether work goes on in the background. Only in ACP v2 does an agent say so itself. */
  public boolean lookForJobs() {
    AgentProcess process = checkpoint.process;
    if (process != null) {
      process.jobsUnchecked = false;
      process.hasJobs =
          process.promptedMillis != null
              && environment.processes().hasJobs(process.id, process.promptedMillis);
    }
    return checkpoint.worksInBackground();
  }
}
