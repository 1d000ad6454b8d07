package dev.stayline.core.session.turn;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.PromptEdited;
import dev.stayline.protocol.event.EventData.PromptQueued;
import dev.stayline.protocol.event.EventData.PromptRemoved;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.TurnOperations.EditQueued;
import dev.stayline.protocol.text.Excerpt;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Prompts that wait for their turn. They wait here because agents disagree on what to do. */
public final class PromptQueue {
  private static final int EXCERPT_LENGTH = 200;

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final int capacity;

  public PromptQueue(SessionCheckpoint checkpoint, Ledger ledger, Limits limits) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.capacity = limits.amount(Limit.QUEUED_PROMPTS);
  }

  public void requireRoom() {
    if (checkpoint.queue.size() >= capacity) {
      throw ErrorCode.QUEUE_FULL.because(
          "%d prompts are queued already. Wait for a turn to end, or remove one", capacity);
    }
  }

  public long add(String submissionId, List<JsonNode> content, String by) {
    long seq = ledger.add(new PromptQueued(content), by, submissionId);
    checkpoint.queue.add(entry(submissionId, seq, by, content));
    return seq;
  }

  /** Puts it behind the other urgent ones, and ahead of the rest. */
  long addUrgent(String submissionId, List<JsonNode> content, String by) {
    long seq = add(submissionId, content, by);
    SessionDetail.QueuedPrompt added = checkpoint.queue.removeLast();
    checkpoint.urgent.removeIf(id -> !holds(id));
    long ahead =
        checkpoint.queue.stream()
            .takeWhile(each -> checkpoint.urgent.contains(each.submissionId()))
            .count();
    checkpoint.queue.add((int) ahead, added);
    checkpoint.urgent.add(submissionId);
    return seq;
  }

  public boolean holds(String submissionId) {
    return checkpoint.queue.stream().anyMatch(queued -> queued.submissionId().equals(submissionId));
  }

  public void edit(EditQueued edit, String by) {
    int index = indexOf(edit.submissionId());
    Integer position =
        edit.position() == null ? null : Math.clamp(edit.position(), 1, checkpoint.queue.size());
    List<JsonNode> content = edit.blocks();
    long seq = ledger.add(new PromptEdited(content, position), by, edit.submissionId());
    SessionDetail.QueuedPrompt old = checkpoint.queue.remove(index);
    // Whoever last wrote the words is their author.
    checkpoint.queue.add(
        position == null ? index : position - 1,
        content == null ? old : entry(edit.submissionId(), seq, by, content));
  }

  public void remove(String submissionId, String reason, @Nullable String by) {
    checkpoint.queue.remove(indexOf(submissionId));
    ledger.add(new PromptRemoved(reason), by, submissionId);
  }

  public List<JsonNode> contentOf(SessionDetail.QueuedPrompt queued) {
    return switch (ledger.recall(queued.seq())) {
      case PromptQueued(List<JsonNode> content) -> content;
      case PromptEdited edited -> requireNonNull(edited.content());
      default ->
          throw new StoreException(
              "event %d is not the prompt that it should be".formatted(queued.seq()), null);
    };
  }

  private int indexOf(String submissionId) {
    return IntStream.range(0, checkpoint.queue.size())
        .filter(i -> checkpoint.queue.get(i).submissionId().equals(submissionId))
        .findFirst()
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "The prompt '%s' is not in the queue; its turn may have begun",
                Excerpt.of(submissionId, 128)));
  }

  private static SessionDetail.QueuedPrompt entry(
      String submissionId, long seq, String by, List<JsonNode> content) {
    return new SessionDetail.QueuedPrompt(submissionId, seq, by, excerptOf(content));
  }

  static String excerptOf(List<JsonNode> content) {
    return Excerpt.of(Content.plainText(content), EXCERPT_LENGTH);
  }
}
