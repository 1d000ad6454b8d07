package dev.stayline.protocol.operation;

import dev.stayline.protocol.Failure;
import dev.stayline.protocol.event.EventData.TurnEnded;
import org.jspecify.annotations.Nullable;

/**
 * How a session's latest turn ended.
 *
 * @param stopReason as in {@code turn.ended}
 */
public record LastTurn(String submissionId, String stopReason, @Nullable Failure error) {
  /** Says whether it ended in an error, or because its agent's process did. */
  public boolean failed() {
    return stopReason.equals(TurnEnded.ERROR) || stopReason.equals(TurnEnded.INTERRUPTED);
  }
}
