package dev.stayline.feature.history;

import dev.stayline.ground.disk.Libc;
import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Says when work that nobody waits for may take a core: once no session streams, or after a long
 * time without such a moment. Thread-safe.
 */
final class IdleGate {
  private static final Duration QUIET_FOR = Duration.ofSeconds(2);
  private static final Duration AT_THE_LATEST = Duration.ofMinutes(2);
  private static final int NICENESS = 10;

  private final LongSupplier nanos;
  private volatile long lastEvent;
  private volatile long lastGiven;

  IdleGate(LongSupplier nanos) {
    this.nanos = nanos;
    lastEvent = nanos.getAsLong();
    lastGiven = lastEvent;
  }

  void noteEvent() {
    lastEvent = nanos.getAsLong();
  }

  boolean hasCome() {
    long now = nanos.getAsLong();
    if (now - lastEvent < QUIET_FOR.toNanos() && now - lastGiven < AT_THE_LATEST.toNanos()) {
      return false;
    }
    lastGiven = now;
    return true;
  }

  /**
   * Lets the threads that carry events go first. It is not done at start-up, which linking the
   * native call would slow.
   */
  static void lowerPriority() {
    if (Libc.LINUX) {
      Libc.setNicenessOfThread(NICENESS);
    }
  }
}
