package dev.stayline.core.feed;

import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.capacity.LongRead;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionSummary;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Hands what sessions commit to whoever follows them. No follower can delay or break a session. */
public final class Feeds implements SessionEnvironment.Listener {
  private static final Logger LOG = System.getLogger(Feeds.class.getName());

  private final History history;
  private final Executor readers;
  private final Map<String, Set<Subscription>> subscriptions = new ConcurrentHashMap<>();
  private final List<Consumer<String>> endListeners = new CopyOnWriteArrayList<>();
  private final List<Consumer<String>> deletionListeners = new CopyOnWriteArrayList<>();
  private final List<Consumer<String>> appendListeners = new CopyOnWriteArrayList<>();
  private final List<Consumer<SessionSummary>> changeListeners = new CopyOnWriteArrayList<>();

  private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
  private final LongAdder eventsStored = new LongAdder();
  private final LongAdder bytesStored = new LongAdder();
  private volatile @Nullable String hostName;

  /** Reads history on {@code readers}, which may block. */
  public Feeds(History history, Executor readers) {
    this.history = history;
    this.readers = readers;
  }

  /** Subscribe first and read the session's state second, so that nothing falls between. */
  public Subscription subscribe(String sessionId, FeedClient client) {
    Subscription subscription = new Subscription(sessionId, this, client);
    subscriptions.compute(
        sessionId,
        (_, existing) -> {
          Set<Subscription> set = existing != null ? existing : ConcurrentHashMap.newKeySet();
          set.add(subscription);
          return set;
        });
    return subscription;
  }

  /** Tells a listener, which must not block, the id of each session that is closed or deleted. */
  public void onEnd(Consumer<String> listener) {
    endListeners.add(listener);
  }

  /** As {@link #onEnd}, for deleted sessions alone, and after their followers have been told. */
  public void onDeletion(Consumer<String> listener) {
    deletionListeners.add(listener);
  }

  /** As {@link #onEnd}, for each commit of events. */
  public void onAppend(Consumer<String> listener) {
    appendListeners.add(listener);
  }

  /** As {@link #onEnd}, for each new summary and each checkpoint of a session of this host. */
  public void onChange(Consumer<SessionSummary> listener) {
    changeListeners.add(listener);
  }

  /** Returns a journal for sessions that reports their checkpoints to {@link #onChange}. */
  public Journal watching(Journal sessions) {
    return write -> {
      CompletableFuture<None> stored = sessions.write(write);
      if (write instanceof Write.Advance advance && advance.checkpoint() != null) {
        // A commit that seems to have failed may have landed.
        var _ =
            stored.whenComplete((_, _) ->
                changeListeners.forEach(listener -> listener.accept(advance.row().summary())));
      }
      return stored;
    };
  }

  public void add(Watch watch) {
    watches.add(watch);
  }

  /** Returns how many subscriptions and watches are open. */
  public int size() {
    return watches.size() + subscriptions.values().stream().mapToInt(Set::size).sum();
  }

  @Override
  public void appended(String sessionId, EventBatch events) {
    offer(sessionId, events);
    eventsStored.add(events.lastSeq() - events.firstSeq() + 1);
    bytesStored.add(events.lines().length);
    appendListeners.forEach(listener -> listener.accept(sessionId));
  }

  private void offer(String sessionId, EventBatch events) {
    Delivery delivery = new Delivery(sessionId, events);
    of(sessionId).forEach(subscription -> subscription.offer(delivery));
  }

  /**
   * Another host has stored events. The {@code first} of them are read only if somebody follows the
   * session.
   */
  public void appendedElsewhere(String sessionId, long lastSeq, Supplier<EventBatch> first) {
    if (!of(sessionId).isEmpty()) {
      offer(sessionId, first.get());
    }
    loaded(sessionId, lastSeq);
  }

  /**
   * Some of what other hosts did is unknown. All followers connect again, and go on from their
   * cursors.
   */
  public void startOver() {
    Stream.concat(
            watches.stream().map(Watch::client),
            subscriptions.values().stream().flatMap(Set::stream).map(Subscription::client))
        .forEach(client ->
            runOn(client, () -> client.abort(new IOException("This host has missed changes"))));
  }

  public long eventsStored() {
    return eventsStored.sum();
  }

  public long bytesStored() {
    return bytesStored.sum();
  }

  /** Names this host in its own sessions' summaries. */
  public void runOnHost(String name) {
    hostName = name;
  }

  @Override
  public void loaded(String sessionId, long lastSeq) {
    appendListeners.forEach(listener -> listener.accept(sessionId));
    of(sessionId).forEach(subscription -> subscription.storedUpTo(lastSeq));
  }

  @Override
  public void changed(SessionSummary summary) {
    String host = hostName;
    changedElsewhere(host == null ? summary : summary.on(host, false));
    changeListeners.forEach(listener -> listener.accept(summary));
  }

  /** Those who listen {@link #onChange} hear only of this host's sessions. */
  public void changedElsewhere(SessionSummary summary) {
    if (summary.state() == SessionState.CLOSED) {
      endListeners.forEach(listener -> listener.accept(summary.sessionId()));
    }
    watches.forEach(
        watch -> watch.onChange().accept(summary.sessionId(), sink -> sink.changed(summary)));
  }

  @Override
  public void deleted(String sessionId) {
    endListeners.forEach(listener -> listener.accept(sessionId));
    of(sessionId).forEach(Subscription::sessionDeleted);
    watches.forEach(watch -> watch.onChange().accept(sessionId, sink -> sink.deleted(sessionId)));
    deletionListeners.forEach(listener -> listener.accept(sessionId));
  }

  private Set<Subscription> of(String sessionId) {
    return subscriptions.getOrDefault(sessionId, Set.of());
  }

  /** Complete {@code delivered} once the result has been encoded, which takes memory too. */
  CompletableFuture<Delivery> read(
      String sessionId, long from, long to, CompletableFuture<None> delivered) {
    return LongRead.once(
        readers,
        () -> {
          EventBatch events = history.catchUp(sessionId, from, to);
          LongRead.keepMemoryUntil(delivered);
          return new Delivery(sessionId, events);
        });
  }

  void remove(String sessionId, Subscription subscription) {
    subscriptions.computeIfPresent(
        sessionId,
        (_, set) -> {
          set.remove(subscription);
          return set.isEmpty() ? null : set;
        });
  }

  public void remove(Watch watch) {
    watches.remove(watch);
  }

  /** Runs a task on a client's thread. A failure there costs that connection and nothing else. */
  public static void runOn(FeedClient client, Runnable task) {
    try {
      client
          .thread()
          .execute(() -> {
            try {
              task.run();
            } catch (RuntimeException | OutOfMemoryError e) {
              client.abort(e);
            }
          });
    } catch (RejectedExecutionException stopping) {
      LOG.log(Level.DEBUG, "The connection's thread has ended");
    }
  }
}
