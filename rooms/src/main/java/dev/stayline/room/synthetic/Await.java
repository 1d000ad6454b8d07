package dev.stayline.room.synthetic;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/** Waits for what other threads and processes do. */
public final class Await {
  private static final Duration STANDSTILL = Duration.ofSeconds(15);
  private static final Duration POLL_EVERY = Duration.ofMillis(10);

  private Await() {}

  /** Says whether a count reached its goal before it stood still for long. */
  public static boolean until(LongSupplier count, long goal) {
    long last = -1;
    for (long movedAt = System.nanoTime(), now;
        (now = count.getAsLong()) < goal;
        LockSupport.parkNanos(POLL_EVERY.toNanos())) {
      if (now != last) {
        last = now;
        movedAt = System.nanoTime();
      } else if (System.nanoTime() - movedAt > STANDSTILL.toNanos()) {
        return false;
      }
    }
    return true;
  }
}
