package dev.stayline.ground.capacity;

import dev.stayline.protocol.ErrorCode;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Keeps the threads that the process cannot do without from ending in silence. Their tasks outlive
 * a failure, and if one ends all the same, the health checks say so. Thread-safe.
 */
public final class ThreadHealth {
  private static final Logger LOG = System.getLogger(ThreadHealth.class.getName());
  private static final Set<Watched> WATCHED = ConcurrentHashMap.newKeySet();

  private ThreadHealth() {}

  /** A thread that must be alive until this is closed. */
  public record Watched(String name, BooleanSupplier isAlive) implements AutoCloseable {
    @Override
    public void close() {
      WATCHED.remove(this);
    }
  }

  public static Watched watch(String name, BooleanSupplier isAlive) {
    Watched watched = new Watched(name, isAlive);
    WATCHED.add(watched);
    return watched;
  }

  /** Starts a thread, and watches it. Its owner closes the result before it ends the thread. */
  public static Watched start(Thread thread) {
    thread.setUncaughtExceptionHandler(ThreadHealth::report);
    thread.start();
    return watch(thread.getName(), thread::isAlive);
  }

  /** Throws if a thread has ended that only a restart brings back. */
  public static void requireAlive() {
    for (Watched each : WATCHED) {
      if (!each.isAlive().getAsBoolean()) {
        throw ErrorCode.INTERNAL.because(
            "The gateway's thread '%s' has ended; its log says why. Restart the gateway",
            each.name());
      }
    }
  }

  /** Makes a pool's threads, whose failures go to the log. */
  public static ThreadFactory threads(String name) {
    return Thread.ofPlatform()
        .name(name + "-", 1)
        .daemon()
        .uncaughtExceptionHandler(ThreadHealth::report)
        .factory();
  }

  /**
   * Returns a timer that logs a task's failure. The JDK's hides it, and stops repeating the task.
   */
  public static ScheduledThreadPoolExecutor timer(String name) {
    ScheduledThreadPoolExecutor timer =
        new ScheduledThreadPoolExecutor(1, threads(name), new ThreadPoolExecutor.DiscardPolicy()) {
          @Override
          public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            return super.schedule(() -> survive(task), delay, unit);
          }

          @Override
          public ScheduledFuture<?> scheduleWithFixedDelay(
              Runnable task, long first, long delay, TimeUnit unit) {
            return super.scheduleWithFixedDelay(() -> survive(task), first, delay, unit);
          }
        };
    timer.setRemoveOnCancelPolicy(true);
    return timer;
  }

  /** Runs a task, and logs whatever it throws, even the lack of memory. */
  public static void survive(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error e) {
      report(Thread.currentThread(), e);
    }
  }

  private static void report(Thread thread, Throwable failure) {
    try {
      // Only a pool that has been shut down refuses a task, and a stop ends them one by one.
      Level level = failure instanceof RejectedExecutionException ? Level.DEBUG : Level.ERROR;
      LOG.log(level, "A task on the thread " + thread.getName() + " failed", failure);
    } catch (OutOfMemoryError _) {
      // Going on matters more than the record of it.
    }
  }
}
