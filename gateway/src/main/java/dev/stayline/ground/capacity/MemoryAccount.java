package dev.stayline.ground.capacity;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The share of the {@link MemoryBudget} that one reader has, from reading something until that has
 * been stored. What gets no memory stays in its spool or in the store, so waiting costs none.
 * Thread-safe.
 */
public final class MemoryAccount {
  /** So little output is read without asking, as when an agent streams at a model's pace. */
  private static final int FREE_BYTES = 8 * 1024;

  private final @Nullable MemoryBudget budget;
  private final Runnable onGranted;

  // Guarded by this.
  private List<MemoryPool.Loan> inUse = new ArrayList<>();
  private MemoryPool.@Nullable Loan asked;
  private boolean closed;

  /** With no budget, everything is granted. */
  public MemoryAccount(@Nullable MemoryBudget budget, Runnable onGranted) {
    this.budget = budget;
    this.onGranted = onGranted;
  }

  /** Returns false if the reader has to wait. It asks for the same again when it is told. */
  public synchronized boolean takeForChunk(int bytes) {
    return budget == null
        || (bytes <= FREE_BYTES && asked == null)
        || take(budget, each -> each.forAgentChunk(bytes));
  }

  /** As {@link #takeForChunk}, for a long line or a large prompt. */
  public synchronized boolean takeForLarge(long bytes) {
    return budget == null || take(budget, each -> each.toWorkOn(bytes));
  }

  private boolean take(MemoryBudget from, Function<MemoryBudget, MemoryPool.Loan> ask) {
    if (closed) {
      return false;
    }
    MemoryPool.Loan loan = asked == null ? ask.apply(from) : asked;
    if (loan.granted().isDone()) {
      asked = null;
      inUse.add(loan);
      return true;
    }
    if (asked == null) {
      asked = loan;
      var _ = loan.granted().thenRun(onGranted);
    }
    return false;
  }

  /** Says whether memory has been asked for and not yet taken. */
  public synchronized boolean isAsking() {
    return asked != null;
  }

  /** Gives back memory that was granted for something which is no longer wanted. */
  public synchronized void dropUnused() {
    if (asked != null && asked.granted().isDone()) {
      asked.close();
      asked = null;
    }
  }

  /** Returns what gives back the memory for all that has been read so far. */
  public synchronized Runnable handOver() {
    if (inUse.isEmpty()) {
      return () -> {};
    }
    List<MemoryPool.Loan> loans = inUse;
    inUse = new ArrayList<>();
    return () -> loans.forEach(MemoryPool.Loan::close);
  }

  public synchronized void close() {
    closed = true;
    handOver().run();
    if (asked != null) {
      asked.close();
    }
  }
}
