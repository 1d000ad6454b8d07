package dev.stayline.process;

import dev.stayline.capacity.MemoryBudget;
import dev.stayline.capacity.MemoryPool;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The share of the {@link MemoryBudget} that one process's output has, from being read until it is
 * stored. Output that gets none stays in its spool, so waiting costs no memory. Thread-safe.
 */
public final class OutputMemory {
  /** So little output is read without asking, as when an agent streams at a model's pace. */
  private static final int FREE_BYTES = 8 * 1024;

  private final @Nullable MemoryBudget budget;
  private final Runnable onGranted;

  // Guarded by this.
  private List<MemoryPool.Loan> inUse = new ArrayList<>();
  private MemoryPool.@Nullable Loan asked;
  private boolean closed;

  /** With no budget, everything is granted. */
  OutputMemory(@Nullable MemoryBudget budget, Runnable onGranted) {
    this.budget = budget;
    this.onGranted = onGranted;
  }

  /** Returns false if the reader has to wait. It asks for the same again when it is told. */
  synchronized boolean takeForChunk(int bytes) {
    return budget == null
        || (bytes <= FREE_BYTES && asked == null)
        || take(budget, each -> each.forAgentChunk(bytes));
  }

  /** As {@link #takeForChunk}, for a line that is longer than a chunk. */
  synchronized boolean takeForLine(long bytes) {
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

  /** Returns what gives back the memory for all that has been read so far. */
  public synchronized Runnable handOver() {
    if (inUse.isEmpty()) {
      return () -> {};
    }
    List<MemoryPool.Loan> loans = inUse;
    inUse = new ArrayList<>();
    return () -> loans.forEach(MemoryPool.Loan::close);
  }

  synchronized void close() {
    closed = true;
    handOver().run();
    if (asked != null) {
      asked.close();
    }
  }
}
