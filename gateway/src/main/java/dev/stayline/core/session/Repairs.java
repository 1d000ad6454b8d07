package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.acp.AgentErrors;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import tools.jackson.databind.JsonNode;

/**
 * Keeps a session from being stuck on an agent that fails every prompt. The process is replaced
 * first. If restored processes fail twice in a row, the context is given up; if a new context fails
 * too, the old one was not to blame, and is taken back. A failed prompt is never sent again.
 */
final class Repairs {
  private static final int FAILURES_TO_GIVE_UP = 2;

  /** A turn with more events than this has had the agent at work. */
  private static final int EVENTS_OF_NO_WORK = 30;

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Lifecycle lifecycle;

  Repairs(SessionCheckpoint checkpoint, Ledger ledger, Lifecycle lifecycle) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.lifecycle = lifecycle;
  }

  void agentWorks() {
    requireNonNull(checkpoint.process).restored = false;
    checkpoint.contextFailures = 0;
    checkpoint.formerSessionId = null;
    checkpoint.contextCleared = false;
  }

  /** Call it while the turn is still under way. */
  void turnFailed(SessionCheckpoint.Turn turn, JsonNode error, String message) {
    SessionCheckpoint.AgentProcess process = requireNonNull(checkpoint.process);
    boolean lost = AgentErrors.hasLostSession(error);
    if (!lost && didWork(turn, ledger)) {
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
          "every prompt failed once it was restored (%s)".formatted(Content.excerpt(message, 300)));
    } else {
      restart("The agent is started again, in case its own process is at fault.");
    }
  }

  private void restart(String notice) {
    ledger.notice(notice);
    lifecycle.stop(SessionCheckpoint.Stop.RESTART);
  }

  /** One chunk may be the error itself. */
  static boolean didWork(SessionCheckpoint.Turn turn, Ledger ledger) {
    return turn.delivered
        && (ledger.lastSeq() - turn.deliveredSeq > EVENTS_OF_NO_WORK
            || ledger.latestUpdates(turn.deliveredSeq + 1, EVENTS_OF_NO_WORK).stream()
                    .filter(update ->
                        update.has("toolCallId")
                            || Json.text(update, Update.KIND, "").startsWith("agent_"))
                    .count()
                > 1);
  }
}
