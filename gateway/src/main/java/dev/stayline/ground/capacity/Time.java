package dev.stayline.ground.capacity;

import java.time.InstantSource;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The clocks and timers of sessions, which a simulation replaces. */
public interface Time {
  /** For stamping events. It may jump. */
  long wallMillis();

  /** For deadlines. It only goes forward. */
  long steadyMillis();

  /** Runs a short task later, on any thread. */
  Future<?> schedule(Runnable task, long delayMillis);

  static Time system(ScheduledExecutorService timer) {
    return system(timer, InstantSource.system());
  }

  static Time system(ScheduledExecutorService timer, InstantSource wall) {
    long origin = System.nanoTime();
    return new Time() {
      @Override
      public long wallMillis() {
        return wall.millis();
      }

      @Override
      public long steadyMillis() {
        return (System.nanoTime() - origin) / 1_000_000;
      }

      @Override
      public Future<?> schedule(Runnable task, long delayMillis) {
        return timer.schedule(task, delayMillis, TimeUnit.MILLISECONDS);
      }
    };
  }
}
