package dev.stayline.feature.history;

import dev.stayline.core.feed.History;
import dev.stayline.ground.capacity.MemoryBudget;
import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionSummary;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the index up with the journal, on one thread of its own. A session is read once it has gone
 * quiet or somebody searches, so all that a streaming session pays is a note that it has changed.
 */
public final class Indexer implements AutoCloseable {
  private static final Logger LOG = System.getLogger(Indexer.class.getName());
  private static final Duration QUIET = Duration.ofSeconds(10);
  private static final int STEP_BYTES = 2 << 20;

  private final Store store;

  private final SearchIndex index;
  private final ScheduledThreadPoolExecutor thread = ThreadHealth.timer("indexer");

  /** When each session that is ahead of the index last changed. */
  private final Map<String, Long> behind = new ConcurrentHashMap<>();

  /** The pass that has been asked for and has not begun. Guarded by this. */
  private @Nullable CompletableFuture<None> nextPass;

  private boolean comparedWithStore;
  private boolean failing;
  private final IdleGate lull = new IdleGate(System::nanoTime);

  Indexer(Store store, SearchIndex index) {
    this.store = store;

    this.index = index;
    var _ =
        thread.scheduleWithFixedDelay(
            () -> {
              if (lull.hasCome()) {
                pass(QUIET);
              }
            },
            QUIET.toSeconds(),
            QUIET.toSeconds(),
            TimeUnit.SECONDS);
  }

  /** Notes that a session has new events, or has been deleted. It never blocks. */
  public void changed(String sessionId) {
    behind.put(sessionId, System.nanoTime());
    lull.noteEvent();
  }

  /** Completes once all that is stored now has been indexed, with whether that worked. */
  synchronized CompletableFuture<Boolean> catchUp() {
    if (nextPass == null) {
      CompletableFuture<None> pass = new CompletableFuture<>();
      nextPass = pass;
      thread.execute(() -> {
        synchronized (this) {
          nextPass = null;
        }
        pass(Duration.ZERO);
        pass.complete(None.NONE);
      });
    }
    return nextPass.thenApply(_ -> !failing);
  }

  private void pass(Duration quiet) {
    Throwable failure = null;
    for (String id : due(quiet)) {
      IdleGate.lowerPriority();
      behind.remove(id);
      try {
        index(id);
      } catch (RuntimeException | OutOfMemoryError e) {
        changed(id);
        failure = e;
      }
    }
    if (failure != null && !failing && !thread.isShutdown()) {
      LOG.log(
          Level.WARNING, "A session could not be indexed for search, and is tried again", failure);
    }
    failing = failure != null || !comparedWithStore;
  }

  /** Oldest first, so that the index's order is close to that of time. */
  private List<String> due(Duration quiet) {
    if (!comparedWithStore) {
      findUnindexed();
    }
    long now = System.nanoTime();
    return Map.copyOf(behind).entrySet().stream()
        .filter(entry -> now - entry.getValue() >= quiet.toNanos() || quiet.isZero())
        .sorted(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Finds what an earlier run left undone. */
  private void findUnindexed() {
    try {
      Set<String> deleted = new HashSet<>(index.sessions());
      AtomicLong age = new AtomicLong(System.nanoTime() - QUIET.toNanos());
      store.forEachSession(session -> {
        deleted.remove(session.sessionId());
        if (progressOf(session).lastSeq() != session.lastSeq()) {
          behind.putIfAbsent(session.sessionId(), age.getAndDecrement());
        }
      });
      deleted.forEach(index::remove);
      comparedWithStore = true;
    } catch (StoreException e) {
      LOG.log(
          Level.WARNING,
          "The search index cannot be compared with the journal: {0}",
          e.getMessage());
    }
  }

  private SearchIndex.Progress progressOf(SessionSummary session) {
    return index
        .progress(session.sessionId())
        .filter(progress ->
            progress.createdAt().equals(session.createdAt())
                && progress.lastSeq() <= session.lastSeq())
        .orElse(new SearchIndex.Progress(session.createdAt(), 1, 0));
  }

  private void index(String id) {
    SessionSummary session = store.session(id).map(stored -> stored.row().summary()).orElse(null);
    if (session == null) {
      index.remove(id);
      return;
    }
    SearchIndex.Progress progress = progressOf(session);
    long from = progress.resumeAt();
    MessageCollector messages = new MessageCollector();
    long bytes = 0;
    for (long next = from;
        next <= session.lastSeq()
            && progress.lastSeq() < session.lastSeq()
            && !thread.isShutdown(); ) {
      EventBatch batch = new History(store).catchUp(id, next, session.lastSeq());
      MemoryBudget.OF_PROCESS.workOn(
          batch.lines().length, () -> batch.events().forEach(messages::add));
      next = batch.lastSeq() + 1;
      bytes += batch.lines().length;
      boolean end = next > session.lastSeq();
      if (end || bytes >= STEP_BYTES) {
        long resumeAt = messages.unfinishedFrom().orElse(next);
        index.put(
            id,
            from,
            Stream.concat(
                    messages.finished().stream(),
                    end ? messages.unfinished().stream() : Stream.of())
                .toList(),
            new SearchIndex.Progress(session.createdAt(), resumeAt, batch.lastSeq()));
        messages.finished().clear();
        from = resumeAt;
        bytes = 0;
      }
    }
  }

  @Override
  public void close() throws InterruptedException {
    thread.shutdown();
    thread.awaitTermination(10, TimeUnit.SECONDS);
  }
}
