package dev.stayline.store;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.protocol.operation.None;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The store's one writer. It takes whatever is waiting, commits it with one sync, and reports; it
 * never waits for a batch to fill. The queue is bounded by its callers, since a session has one
 * write here at a time.
 */
public final class GroupCommitJournal implements Journal, AutoCloseable {
  private record Waiting(Write write, CompletableFuture<None> synced) {}

  private final Store store;
  private final Thread writer = Thread.ofPlatform().name("journal").daemon().unstarted(this::run);

  // Guarded by this.
  private List<Waiting> waiting = new ArrayList<>();
  private boolean closed;

  public GroupCommitJournal(Store store) {
    this.store = store;
    writer.start();
  }

  @Override
  public synchronized CompletableFuture<None> write(Write write) {
    if (closed) {
      return failedFuture(new StoreException("the gateway is stopping", null));
    }
    Waiting entry = new Waiting(write, new CompletableFuture<>());
    waiting.add(entry);
    notifyAll();
    return entry.synced();
  }

  private void run() {
    for (List<Waiting> group = take(); !group.isEmpty(); group = take()) {
      try {
        store.commit(group.stream().map(Waiting::write).toList());
        group.forEach(entry -> entry.synced().complete(None.NONE));
      } catch (RuntimeException e) {
        group.forEach(entry -> entry.synced().completeExceptionally(e));
      }
    }
  }

  /** Waits for work. Returns none only when closed and drained. */
  private synchronized List<Waiting> take() {
    try {
      while (waiting.isEmpty() && !closed) {
        wait();
      }
    } catch (InterruptedException e) {
      closed = true;
    }
    List<Waiting> group = waiting;
    waiting = new ArrayList<>();
    return group;
  }

  /** Commits what is waiting, and refuses more. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      notifyAll();
    }
    try {
      writer.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
