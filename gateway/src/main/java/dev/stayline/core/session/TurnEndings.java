package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.process.Enforcement;
import dev.stayline.core.session.process.Lifecycle;
import dev.stayline.core.session.process.Repairs;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.task.Metering;
import dev.stayline.core.session.task.ModelCalls;
import dev.stayline.core.session.turn.Refusals;
import dev.stayline.core.session.turn.Turns;
import dev.stayline.ground.acp.AgentErrors;
import dev.stayline.ground.acp.Dialect;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Decides what it means when the agent says that a turn is over, or that it has failed. */
final class TurnEndings {
  private static final int EVENTS_AFTER_LAST_WORDS = 10;

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Turns turns;
  private final Lifecycle lifecycle;
  private final Enforcement enforcement;
  private final ModelCalls modelCalls;
  private final Refusals refusals;
  private final Repairs repairs;
  private final Metering metering;

  TurnEndings(
      SessionCheckpoint checkpoint,
      Ledger ledger,
      Turns turns,
      Lifecycle lifecycle,
      Enforcement enforcement,
      ModelCalls modelCalls,
      Metering metering) {
    this.metering = metering;
    this.modelCalls = modelCalls;
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.turns = turns;
    this.lifecycle = lifecycle;
    this.enforcement = enforcement;
    refusals = new Refusals(checkpoint, ledger);
    repairs = new Repairs(checkpoint, ledger, lifecycle);
  }

  /** Takes the reply to a prompt. In v1 that ends the turn; in v2 it is only a receipt. */
  void replied(JsonNode result) {
    if (checkpoint.dialect() == Dialect.V1 || result.hasNonNull("stopReason")) {
      ended(result);
    } else {
      requireNonNull(checkpoint.turn).accepted = true;
    }
  }

  void ended(JsonNode result) {
    OpenTurn turn = requireNonNull(checkpoint.turn);
    AgentProcess process = requireNonNull(checkpoint.process);
    String stopReason =
        Json.text(result, "stopReason", turn.cancelling ? TurnEnded.CANCELLED : TurnEnded.END_TURN);
    metering.stopped(result);
    Optional<String> error =
        stopReason.equals(TurnEnded.END_TURN) ? errorSaidIn(turn) : Optional.empty();
    if (error.isPresent()) {
      JsonNode said = Json.object().put("message", error.get());
      failed(new Failure(ErrorCode.AGENT_ERROR.code(), AgentErrors.describe(said), said));
    } else if (process.stop == null && refusals.haveStopped(turn, stopReason)) {
      refusals
          .takePrompt(turn)
          .ifPresentOrElse(
              prompt -> turns.goOn(turn, prompt),
              () -> turns.end(TurnEnded.ERROR, result, Refusals.tooMany()));
    } else if (turn.replyCut && !turn.cancelling && stopReason.equals(TurnEnded.END_TURN)) {
      turns.end(TurnEnded.ERROR, result, ModelCalls.cutReply());
    } else {
      if (!turn.cancelling && !turn.command) {
        modelCalls.checkBridgeWasUsed();
        repairs.agentWorks();
        process.asking.overdue = true;
      }
      turns.end(stopReason, result, null);
    }
  }

  /** Some agents report a provider's error as their last words, and then a success. */
  private Optional<String> errorSaidIn(OpenTurn turn) {
    return enforcement
        .agent()
        .filter(_ -> !turn.command && checkpoint.dialect() == Dialect.V1)
        .flatMap(agent ->
            ledger.latestUpdates(turn.seq, EVENTS_AFTER_LAST_WORDS).reversed().stream()
                .filter(update -> update.has("content"))
                .findFirst()
                .filter(update -> "agent_message_chunk".equals(Json.text(update, Update.KIND)))
                .flatMap(agent::errorIn));
  }

  void failed(Failure failure) {
    OpenTurn turn = requireNonNull(checkpoint.turn);
    if (failure.is(ErrorCode.AGENT_ERROR) && failure.agentError() != null && !turn.cancelling) {
      // Some agents take a cancel as a failure.
      if (turn.stoppedToTell) {
        ended(Json.object().put("stopReason", TurnEnded.CANCELLED));
        return;
      }
      repairs.turnFailed(turn, failure.agentError(), failure.message());
    }
    turns.end(turn.cancelling ? TurnEnded.CANCELLED : TurnEnded.ERROR, null, failure);
    checkpoint.needsLogin |= failure.is(ErrorCode.AUTH_REQUIRED);
    // Agents read their credentials when they start, so a new login needs a new process.
    if (failure.is(ErrorCode.AUTH_REQUIRED) && checkpoint.canRestore()) {
      lifecycle.stop(AgentProcess.Stop.SLEEP);
    }
  }
}
