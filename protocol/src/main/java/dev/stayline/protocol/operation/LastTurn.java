package dev.stayline.protocol.operation;

import dev.stayline.protocol.Failure;
import dev.stayline.protocol.conversation.Endings;
import org.jspecify.annotations.Nullable;

/**
 * How a session's latest turn ended.
 *
 * @param stopReason as in {@code turn.ended}
 */
public record LastTurn(String submissionId, String stopReason, @Nullable Failure error) {
  /** Says whether it ended unfinished, though nobody cancelled it. */
  public boolean failed() {
    return Endings.isFailure(stopReason);
  }
}
