package dev.stayline.ground.capacity;

import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * A fixed number of threads, and half as many again for the steps of {@link LongRead}s. Tasks that
 * come after the close are dropped, as a crash would drop them.
 */
public final class SharedPool implements Executor, AutoCloseable {
  private final ExecutorService forShort;
  private final ExecutorService forLong;

  public SharedPool(String name, int size) {
    forShort = threads(name, size);
    forLong = threads(name + "-long", Math.max(1, size / 2));
  }

  private static ExecutorService threads(String name, int size) {
    return new ThreadPoolExecutor(
        size,
        size,
        0,
        TimeUnit.SECONDS,
        new LinkedBlockingQueue<>(),
        ThreadHealth.threads(name),
        (task, _) -> {
          if (task instanceof LongRead<?> read) {
            read.abandon();
          }
        });
  }

  @Override
  public void execute(Runnable task) {
    (task instanceof LongRead<?> ? forLong : forShort).execute(task);
  }

  @Override
  public void close() {
    forLong.close();
    forShort.close();
  }
}
