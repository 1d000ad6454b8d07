package dev.stayline.ground.store;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.text.Excerpt;
import org.jspecify.annotations.Nullable;

/**
 * A session's row and checkpoint, read together.
 *
 * @param host null in a store that one gateway has to itself
 */
public record StoredSession(SessionRow row, Checkpoint checkpoint, @Nullable SessionHost host) {

  /** Returns the summary as clients get it. */
  public SessionSummary summary() {
    return SessionHost.mark(row.summary(), host);
  }

  public boolean isElsewhere() {
    return host != null && !host.here();
  }

  public static StaylineException notFound(String sessionId) {
    return ErrorCode.NOT_FOUND.because(
        "There is no session '%s'; `stayline ls` lists them", Excerpt.of(sessionId, 128));
  }
}
