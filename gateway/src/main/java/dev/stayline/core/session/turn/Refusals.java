package dev.stayline.core.session.turn;

import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import java.util.Objects;
import java.util.Optional;

/**
 * Tells an agent why a call was refused. An answer in ACP has no room for a reason, and some agents
 * end their turn at a refusal, so the reason goes as a further prompt within the same turn.
 */
public final class Refusals {
  private static final int MAX_RESUMPTIONS = 3;
  private static final int MAX_UNTOLD = 10;

  /** An agent that has sent more since a refusal has gone on by itself. */
  private static final int EVENTS_OF_STOPPING = 20;

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;

  public Refusals(SessionCheckpoint checkpoint, Ledger ledger) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
  }

  static String reasonFor(RequestResolved resolution, String asked, String by) {
    if (by.equals(EventData.BY_GATEWAY)) {
      return "This was not allowed, because the user is away: %s\n%s Go on with what can be done without it, and say what you had to leave."
          .formatted(asked, resolution.message());
    }
    if (resolution.rule() != null) {
      return "The user's rule \"%s\" does not allow this: %s\nDo not try to get the same effect in another way. Go on with what can be done without it, and say what you had to leave."
          .formatted(resolution.rule().rule(), asked);
    }
    return resolution.message() == null
        ? "The user did not allow this: " + asked
        : "The user did not allow this: %s\nThe user says: %s"
            .formatted(asked, resolution.message());
  }

  /** Notes a refusal that has just been recorded. A person's words stop the agent at once. */
  void note(RequestResolved resolution, String asked, String by) {
    OpenTurn turn = checkpoint.turn;
    if (turn == null || !turn.delivered) {
      return;
    }
    if ((resolution.message() != null && !by.equals(EventData.BY_GATEWAY))
        || turn.untold.size() < MAX_UNTOLD) {
      turn.untold.add(reasonFor(resolution, asked, by));
    }
    turn.refusedSeq = ledger.lastSeq();
    if (by.equals(EventData.BY_GATEWAY)) {
      return;
    }
    if (resolution.message() != null && !turn.stoppedToTell) {
      turn.stoppedToTell = true;
      ledger.tell(checkpoint.dialect().cancel(Objects.requireNonNull(checkpoint.agentSessionId)));
    }
  }

  /** Says whether the agent has stopped because of a refusal, and not because it is done. */
  public boolean haveStopped(OpenTurn turn, String stopReason) {
    return !turn.cancelling
        && !turn.untold.isEmpty()
        && (turn.stoppedToTell || stopReason.equals(TurnEnded.CANCELLED) || !wentOn(turn));
  }

  private boolean wentOn(OpenTurn turn) {
    return ledger.lastSeq() - turn.refusedSeq > EVENTS_OF_STOPPING
        || ledger.latestUpdates(turn.refusedSeq, EVENTS_OF_STOPPING).stream()
            .anyMatch(update ->
                Json.text(update, Update.KIND, "").startsWith("agent_message")
                    || "completed".equals(Json.text(update, "status")));
  }

  /** Returns the prompt that sends the agent on, or nothing if that has been done too often. */
  public Optional<String> takePrompt(OpenTurn turn) {
    if (!turn.stoppedToTell && ++turn.resumptions > MAX_RESUMPTIONS) {
      return Optional.empty();
    }
    ledger.notice("The agent has been told why that was refused, and goes on.");
    String prompt = String.join("\n\n", turn.untold);
    turn.untold.clear();
    turn.stoppedToTell = false;
    return Optional.of(prompt);
  }

  public static Failure tooMany() {
    return ErrorCode.FORBIDDEN
        .because(
            "The agent has stopped at a denial %d times in this turn. Change the rule, or tell it another way",
            MAX_RESUMPTIONS + 1)
        .failure();
  }
}
