package dev.stayline.core.session.turn;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.Marks;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Gets a prompt to an agent that is at work, without waiting for the end of its turn. */
public record Steering(
    SessionCheckpoint checkpoint, Ledger ledger, PromptQueue queue, Turns turns) {
  /** Returns the event that holds the prompt. */
  public long send(OpenTurn turn, String submissionId, List<JsonNode> content, String by) {
    if (!takesIn(turn, content)) {
      return interrupt(turn, submissionId, content, by);
    }
    requireNonNull(checkpoint.process).requireRoomForCall();
    List<JsonNode> fitted = turns.fit(content);
    long seq = ledger.add(new EventData.TurnSteered(submissionId, content), by);
    ledger.addSubmission(Marks.STEERED.of(submissionId), seq);
    ledger.call(
        checkpoint.dialect().steer(requireNonNull(checkpoint.agentSessionId), fitted),
        AgentProcess.Purpose.STEER,
        submissionId,
        Json.object().put("by", by).put("turn", turn.submissionId));
    return seq;
  }

  private boolean takesIn(OpenTurn turn, List<JsonNode> content) {
    return turn.delivered
        && !turn.cancelling
        && !turn.stoppedToTell
        && !Turns.isCommand(content)
        && requireNonNull(checkpoint.process).ready()
        && !checkpoint.process.dying
        && requireNonNull(checkpoint.handshake).canSteer();
  }

  private long interrupt(@Nullable OpenTurn turn, String id, List<JsonNode> content, String by) {
    long seq = queue.addUrgent(id, content, by);
    if (turn != null) {
      turn.interruptedBy = by;
      interruptIfDue(turn);
    }
    return seq;
  }

  /** A turn whose agent is still starting must be delivered first, or its prompt would be lost. */
  public void interruptIfDue(OpenTurn turn) {
    if (turn.interruptedBy != null && turn.delivered && !turn.cancelling) {
      ledger.notice(
          "The agent cannot take that message in the middle of this turn, so the turn is interrupted and the message follows.");
      turns.cancel(turn, turn.interruptedBy);
    }
  }

  /**
   * Takes the agent's answer, which is null for a refusal. With no answer at all the agent may have
   * acted on the prompt, and so it is never sent again.
   */
  public void answered(AgentProcess.Call call, @Nullable JsonNode result) {
    if (checkpoint.closed
        || (result != null && !Json.text(result, "outcome", "").matches("promptRequired|failed"))) {
      return;
    }
    String id = requireNonNull(call.subject());
    JsonNode sent = requireNonNull(call.value());
    EventData.TurnSteered steered =
        (EventData.TurnSteered) ledger.recall(ledger.submission(id).orElseThrow());
    OpenTurn turn = checkpoint.turn;
    boolean sameTurn = turn != null && turn.submissionId.equals(Json.text(sent, "turn"));
    if (!sameTurn) {
      ledger.notice("The turn ended before the agent took that message, so it is sent next.");
    }
    ledger.add(new EventData.SteerRefused(id));
    var _ = interrupt(sameTurn ? turn : null, id, steered.content(), Json.text(sent, "by", ""));
  }
}
