package dev.stayline.ground.store;

import dev.stayline.protocol.ErrorCode;

/** Detects a cursor that points into events which the store has lost. */
public final class LostEvents {
  /** A jump in a session's numbers is at least this long, and no batch of events is. */
  public static final long SHORTEST_JUMP = 1_000_000;

  /**
   * No lost event was this near the end of a jump. Clients get here by counting back from {@code
   * lastSeq}.
   */
  private static final long NEVER_USED = 100_000;

  private LostEvents() {}

  /** Refuses a cursor that is among the numbers that an {@link EventsLost} has jumped. Blocks. */
  public static void requireNotLost(Store store, String sessionId, long after, long lastSeq) {
    if (after < 1 || lastSeq < SHORTEST_JUMP) {
      return;
    }
    store
        .batchWith(sessionId, after)
        .filter(batch -> batch.lastSeq() - after > NEVER_USED && batch.size() == 1)
        .ifPresent(jump -> {
          throw ErrorCode.INVALID_PARAMS.because(
              "'after' is %d, but this session's events after %d were lost when the store went back to an earlier state. Load the session afresh",
              after, jump.firstSeq() - 1);
        });
  }
}
