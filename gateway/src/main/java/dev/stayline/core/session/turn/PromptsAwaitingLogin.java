package dev.stayline.core.session.turn;

import dev.stayline.core.session.state.Allowance;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.proof.Chain;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Keeps the prompts that an agent has refused for want of a login, and queues them after one. */
public final class PromptsAwaitingLogin {
  private static final int MAX_KEPT = 16;

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;

  public PromptsAwaitingLogin(SessionCheckpoint checkpoint, Ledger ledger) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
  }

  /** Call it as a turn ends. One in which the agent has done anything is never run again. */
  void turnEnded(OpenTurn turn, @Nullable Failure error) {
    if (error == null || !error.is(ErrorCode.AUTH_REQUIRED) || ledger.showsWorkIn(turn)) {
      // The user has logged in elsewhere, or moved on.
      checkpoint.awaitingLogin.clear();
      return;
    }
    if (turn.by == null || checkpoint.awaitingLogin.size() == MAX_KEPT) {
      return;
    }
    String hash = Chain.hash(Json.bytes(contentAt(turn.seq)));
    if (checkpoint.awaitingLogin.stream().noneMatch(kept -> kept.hash().equals(hash))) {
      Allowance terms = checkpoint.task.allowance;
      checkpoint.awaitingLogin.add(
          new SessionCheckpoint.KeptPrompt(
              turn.seq,
              turn.by,
              hash,
              terms == null ? null : terms.check,
              terms == null ? null : terms.bounds));
    }
    ledger.notice(
        "This prompt is kept, and runs after `stayline login %s` or a login on the page."
            .formatted(checkpoint.origin.agent()));
  }

  /** Gives each kept prompt, with its author, to be sent again. */
  public void release(String sessionId, BiConsumer<SendPrompt, String> send) {
    while (!checkpoint.awaitingLogin.isEmpty()) {
      SessionCheckpoint.KeptPrompt kept = checkpoint.awaitingLogin.getFirst();
      send.accept(
          new SendPrompt(
              sessionId, null, contentAt(kept.seq()), null, null, kept.check(), kept.bounds()),
          kept.by());
      checkpoint.awaitingLogin.removeFirst();
    }
  }

  private List<JsonNode> contentAt(long seq) {
    return ((TurnStarted) ledger.recall(seq)).content();
  }
}
