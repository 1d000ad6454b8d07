package dev.stayline.ground.capacity;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A read that may be long, made in steps of bounded length. Each step joins the back of the queue
 * of a {@link SharedPool}'s threads for long reads, so long reads take turns and short ones never
 * wait for them. Cancelling the result ends the read after the step that is under way.
 */
public final class LongRead<T> implements Runnable {
  /** A step may read this much from the store without asking for working memory. */
  private static final int FREE_BYTES = 1 << 20;

  /** What is asked for beyond the bytes so far, which covers the rest of a page. */
  private static final int SPARE_BYTES = 4 << 20;

  private static final long KEEP_SECONDS = 5;

  private static final ScopedValue<LongRead<?>> CURRENT = ScopedValue.newInstance();

  /**
   * One step, which returns the result or nothing if there is more to do. A step that has to wait
   * for memory is cut short in {@link #countRead} and run again, so it must read before it changes
   * anything.
   */
  public interface Step<T> {
    Optional<T> take();
  }

  /** Unwinds a step that has to wait for memory. */
  private static final class NoMemoryYet extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private final Executor readers;
  private final Step<T> step;
  private final CompletableFuture<T> result = new CompletableFuture<>();

  // These belong to the step that is running.
  private MemoryPool.@Nullable Loan memory;
  private long bytesRead;
  private long bytesAllowed = FREE_BYTES;

  private LongRead(Executor readers, Step<T> step) {
    this.readers = readers;
    this.step = step;
  }

  public static <T> CompletableFuture<T> inSteps(Executor readers, Step<T> step) {
    LongRead<T> read = new LongRead<>(readers, step);
    readers.execute(read);
    return read.result;
  }

  /** For a read that is bounded as a whole, such as one page. It may be run more than once. */
  public static <T> CompletableFuture<T> once(Executor readers, Supplier<T> query) {
    return inSteps(readers, () -> Optional.of(query.get()));
  }

  /** Tells the step on this thread, if there is one, that it has read so many more bytes. */
  public static void countRead(int bytes) {
    if (CURRENT.isBound()) {
      CURRENT.get().count(bytes);
    }
  }

  /** Lets the step on this thread keep its working memory until its result has been used. */
  public static void keepMemoryUntil(CompletableFuture<?> used) {
    LongRead<?> read = CURRENT.get();
    MemoryPool.Loan kept = read.memory;
    if (kept != null) {
      read.memory = null;
      // The user's thread may have ended.
      var _ =
          used.copy()
              .orTimeout(KEEP_SECONDS, TimeUnit.SECONDS)
              .whenComplete((_, _) -> kept.close());
    }
  }

  private void count(int bytes) {
    bytesRead += bytes;
    if (bytesRead > bytesAllowed) {
      giveMemoryBack();
      bytesAllowed = bytesRead + SPARE_BYTES;
      memory = MemoryBudget.OF_PROCESS.toWorkOn(bytesAllowed);
      if (!memory.granted().isDone()) {
        throw new NoMemoryYet();
      }
    }
  }

  @Override
  public void run() {
    bytesRead = 0;
    try {
      if (!result.isDone()) {
        // Completed with the memory still in hand, since that is when the result is encoded.
        ScopedValue.where(CURRENT, this).call(step::take).ifPresent(result::complete);
      }
    } catch (NoMemoryYet _) {
      var _ = requireNonNull(memory).granted().thenRun(() -> readers.execute(this));
      return;
    } catch (RuntimeException | Error e) {
      result.completeExceptionally(e);
    }
    giveMemoryBack();
    if (!result.isDone()) {
      readers.execute(this);
    }
  }

  /** The pool has closed, and will run no further step. */
  void abandon() {
    giveMemoryBack();
  }

  private void giveMemoryBack() {
    if (memory != null) {
      memory.close();
      memory = null;
      bytesAllowed = FREE_BYTES;
    }
  }
}
