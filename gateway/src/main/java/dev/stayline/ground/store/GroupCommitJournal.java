package dev.stayline.ground.store;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.protocol.operation.None;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The store's one writer. It takes whatever is waiting, commits it with one sync, and reports; it
 * never waits for a batch to fill. The queue is bounded by its callers, since a session has one
 * write here at a time.
 */
public final class GroupCommitJournal implements Journal, AutoCloseable {
  private record Waiting(Write write, CompletableFuture<None> synced) {}

  /** What has been done since the start. It is {@code failing} while the last commit has failed. */
  public record Tally(long commits, long writes, long nanos, long failures, boolean failing) {
    Tally after(int moreWrites, long moreNanos) {
      return new Tally(commits + 1, writes + moreWrites, nanos + moreNanos, failures, false);
    }

    Tally failed() {
      return new Tally(commits, writes, nanos, failures + 1, true);
    }
  }

  private final Store store;
  private volatile Tally tally = new Tally(0, 0, 0, 0, false);
  private final Thread writer = Thread.ofPlatform().name("journal").daemon().unstarted(this::run);

  private final ThreadHealth.Watched watched;
  private volatile @Nullable Long committingSinceNanos;

  // Guarded by this.
  private List<Waiting> waiting = new ArrayList<>();
  private boolean closed;

  public GroupCommitJournal(Store store) {
    this.store = store;
    watched = ThreadHealth.start(writer);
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
      List<Waiting> taken = group;
      committingSinceNanos = System.nanoTime();
      ThreadHealth.survive(() -> commit(taken));
      committingSinceNanos = null;
    }
  }

  /** Returns how long the commit that is under way has taken so far. */
  public Duration busyFor() {
    Long since = committingSinceNanos;
    return since == null ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - since);
  }

  private void commit(List<Waiting> group) {
    long began = System.nanoTime();
    try {
      store.commit(group.stream().map(Waiting::write).toList());
      tally = tally.after(group.size(), System.nanoTime() - began);
      group.forEach(entry -> entry.synced().complete(None.NONE));
    } catch (StoreException.Conflict conflict) {
      if (group.size() == 1) {
        group.getFirst().synced().completeExceptionally(conflict);
      } else {
        // So that only the culprit fails.
        group.forEach(entry -> commit(List.of(entry)));
      }
    } catch (RuntimeException | Error e) {
      tally = tally.failed();
      group.forEach(entry -> entry.synced().completeExceptionally(e));
    }
  }

  public Tally tally() {
    return tally;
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
    watched.close();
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
