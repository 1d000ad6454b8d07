package dev.stayline.core.session.process;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.acp.AgentErrors;
import dev.stayline.protocol.text.Excerpt;
import tools.jackson.databind.JsonNode;

/**
 * Keeps a session from being stuck on an agent that fails every prompt. The process is replaced
 * first. If restored processes fail twice in a row, the context is given up; if a new context fails
 * too, the old one was not to blame, and is taken back. A failed prompt is never sent again.
 */
public final class Repairs {
  private static final int FAILURES_TO_GIVE_UP = 2;

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Lifecycle lifecycle;

  public Repairs(SessionCheckpoint checkpoint, Ledger ledger, Lifecycle lifecycle) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.lifecycle = lifecycle;
  }

  public void agentWorks() {
    requireNonNull(checkpoint.process).restored = false;
    checkpoint.contextFailures = 0;
    checkpoint.formerSessionId = null;
    checkpoint.contextCleared = false;
  }

  /** Call it while the turn is still under way. */
  public void turnFailed(OpenTurn turn, JsonNode error, String message) {
    AgentProcess process = requireNonNull(checkpoint.process);
    boolean lost = AgentErrors.hasLostSession(error);
    if (!lost && ledger.showsWorkIn(turn)) {
      agentWorks();
      return;
    }
    if (!lost
        && (!AgentErrors.mayBeItsOwn(error)
            || !checkpoint.canRestore()
            || checkpoint.worksInBackground())) {
      return;
    }
    if (checkpoint.formerSessionId != null) {
      checkpoint.agentSessionId = checkpoint.formerSessionId;
      checkpoint.formerSessionId = null;
      checkpoint.contextCleared = true;
      turn.briefed = false;
      restart("The agent fails with a new context too, so it gets this conversation back.");
    } else if (process.restored
        && !checkpoint.contextCleared
        && ++checkpoint.contextFailures >= FAILURES_TO_GIVE_UP) {
      checkpoint.formerSessionId = checkpoint.agentSessionId;
      lifecycle.giveUpContext(
          "every prompt failed once it was restored (%s)".formatted(Excerpt.of(message, 300)));
    } else {
      restart("The agent is started again, in case its own process is at fault.");
    }
  }

  private void restart(String notice) {
    ledger.notice(notice);
    lifecycle.stop(AgentProcess.Stop.RESTART);
  }
}
