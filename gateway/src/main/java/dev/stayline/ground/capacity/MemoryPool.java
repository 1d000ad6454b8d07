package dev.stayline.ground.capacity;

import dev.stayline.protocol.operation.None;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A number of bytes that are lent out in the order in which they are asked for. Thread-safe. */
public final class MemoryPool {
  private final long capacity;

  // Guarded by this.
  private final Queue<Loan> waiting = new ArrayDeque<>();
  private long lent;

  public MemoryPool(long capacity) {
    this.capacity = capacity;
  }

  /** Asks for bytes. More than the pool has are granted as the whole pool, once that is free. */
  public Loan borrow(long bytes) {
    Loan loan = new Loan(Math.min(bytes, capacity));
    synchronized (this) {
      waiting.add(loan);
    }
    grantWaiting();
    return loan;
  }

  private void grantWaiting() {
    for (Loan next; (next = takeGrantable()) != null; ) {
      next.granted.complete(None.NONE);
    }
  }

  private synchronized @Nullable Loan takeGrantable() {
    Loan first = waiting.peek();
    if (first == null || lent + first.bytes > capacity) {
      return null;
    }
    lent += first.bytes;
    first.counted = true;
    return waiting.remove();
  }

  /** Bytes that have been asked for. Closing gives them back, or gives up the wait for them. */
  public final class Loan implements AutoCloseable {
    private final long bytes;
    private final CompletableFuture<None> granted = new CompletableFuture<>();
    private boolean counted;

    private Loan(long bytes) {
      this.bytes = bytes;
    }

    /**
     * Completes on any thread, so what follows must not block. It fails if the wait is given up.
     */
    public CompletableFuture<None> granted() {
      return granted;
    }

    /** Only the first call has an effect. */
    @Override
    public void close() {
      synchronized (MemoryPool.this) {
        if (counted) {
          counted = false;
          lent -= bytes;
        } else if (!granted.isDone()) {
          waiting.remove(this);
        }
      }
      granted.cancel(false);
      grantWaiting();
    }
  }
}
