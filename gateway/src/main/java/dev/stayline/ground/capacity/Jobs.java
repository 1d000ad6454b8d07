package dev.stayline.ground.capacity;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.FileErrors;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Threads for work on files. Each device and each session has a lane of its own, so that slow work
 * delays only whoever asked for it. Thread-safe.
 */
public final class Jobs implements AutoCloseable {
  /** Work that may block. It is interrupted when it is given up. */
  public interface Work<T> {
    T run() throws IOException, InterruptedException;
  }

  private static final class Lane {
    int running;
    final Deque<Runnable> waiting = new ArrayDeque<>();
  }

  private final int width;
  private final int queue;
  private final Time time;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("files-", 1).daemon().factory());

  /** Only those with work. Guarded by this. */
  private final Map<String, Lane> lanes = new HashMap<>();

  /** A lane runs {@code width} jobs at once, and refuses more once {@code queue} are waiting. */
  public Jobs(int width, int queue, Time time) {
    this.width = width;
    this.queue = queue;
    this.time = time;
  }

  /**
   * Runs work. Cancelling the result interrupts it.
   *
   * @param subject what a file's failure is said to be about
   * @param patience how long it may run, or null for as long as it takes
   */
  public <T> CompletableFuture<T> run(
      String lane, String subject, @Nullable Duration patience, Work<T> work) {
    CompletableFuture<T> result = new CompletableFuture<>();
    FutureTask<None> task =
        new FutureTask<>(() -> attempt(subject, patience, work, result), None.NONE);
    var _ =
        result.exceptionally(_ -> {
          task.cancel(true);
          return null;
        });
    enter(lane, task);
    return result;
  }

  private <T> void attempt(
      String subject, @Nullable Duration patience, Work<T> work, CompletableFuture<T> result) {
    Future<?> timer =
        patience == null
            ? null
            : time.schedule(
                () ->
                    result.completeExceptionally(
                        ErrorCode.TIMEOUT.because(
                            "This took more than %d s, and was stopped", patience.toSeconds())),
                patience.toMillis());
    // Off this thread, or the failure would interrupt what depends on it.
    Consumer<Throwable> fail =
        failure -> threads.execute(() -> result.completeExceptionally(failure));
    try {
      result.complete(work.run());
    } catch (IOException e) {
      fail.accept(FileErrors.about(subject, e));
    } catch (DirectoryIteratorException e) {
      fail.accept(FileErrors.about(subject, requireNonNull(e.getCause())));
    } catch (InterruptedException e) {
      result.cancel(false);
    } catch (RuntimeException | OutOfMemoryError e) {
      fail.accept(e);
    } finally {
      if (timer != null) {
        timer.cancel(false);
      }
    }
  }

  private synchronized void enter(String name, Runnable task) {
    Lane lane = lanes.computeIfAbsent(name, _ -> new Lane());
    if (lane.running < width) {
      lane.running++;
      threads.execute(() -> {
        for (Runnable next = task; next != null; next = nextIn(name, lane)) {
          next.run();
          Thread.interrupted();
        }
      });
    } else if (lane.waiting.size() < queue) {
      lane.waiting.add(task);
    } else {
      throw ErrorCode.QUEUE_FULL.because(
          "This device has %d such requests under way already", width + queue);
    }
  }

  private synchronized @Nullable Runnable nextIn(String name, Lane lane) {
    Runnable next = threads.isShutdown() ? null : lane.waiting.poll();
    if (next == null && --lane.running == 0) {
      lanes.remove(name);
    }
    return next;
  }

  public static void giveUpIfInterrupted() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
  }

  @Override
  public void close() throws InterruptedException {
    threads.shutdownNow();
    threads.awaitTermination(2, TimeUnit.SECONDS);
  }
}
