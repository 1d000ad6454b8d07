package dev.stayline.core.connection;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.feed.Subscription;
import dev.stayline.core.feed.Watch;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.None;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One connection's attached sessions, watch and channels. It belongs to that connection's thread.
 */
public final class ClientConnection {
  /** How a door puts what its connection follows on the wire. */
  public interface Audience {
    /** Called just before the snapshot is returned. */
    Subscription.Sink sinkFor(Snapshot snapshot);

    /** Returns null on a door whose protocol has no way to say such things. */
    default Watch.@Nullable Sink watcher() {
      return null;
    }
  }

  private record Attachment(Subscription subscription, AttachMode mode, String agent) {}

  private final OpenConnections connections;
  private final Peer peer;
  private final Audience audience;
  private final ChannelTable channels;
  private final Map<String, Attachment> attached = new HashMap<>();

  /** Attachments that wait for their snapshots. Until then, an earlier one stays as it is. */
  private final Map<String, Subscription> pending = new HashMap<>();

  private @Nullable Watch watch;
  private boolean closed;

  /**
   * Completes when every call so far has started. Guarded by this, since a voice call makes calls
   * from its own thread.
   */
  private CompletableFuture<?> started = completedFuture(None.NONE);

  public ClientConnection(OpenConnections connections, Peer peer, Audience audience) {
    this.connections = connections;
    this.peer = peer;
    this.audience = audience;
    this.channels = connections.connected(peer);
  }

  public Peer peer() {
    return peer;
  }

  public ChannelTable channels() {
    return channels;
  }

  /**
   * Subscribes, reads a snapshot, returns it, and only then starts to deliver. The door sends a
   * result as it completes on this thread, so the snapshot is the first thing that the client gets.
   *
   * @param alone whether to leave every other session if this succeeds
   */
  public CompletableFuture<Snapshot> attach(
      String sessionId,
      @Nullable Long after,
      boolean alone,
      Supplier<CompletableFuture<Snapshot>> readSnapshot) {
    if (closed) {
      throw ErrorCode.CONNECTION_LOST.because("The connection has closed");
    }
    if (alone) {
      List.copyOf(pending.keySet()).forEach(this::abandon);
    }
    abandon(sessionId);
    Subscription subscription = connections.feeds.subscribe(sessionId, peer.remote());
    pending.put(sessionId, subscription);
    CompletableFuture<Snapshot> result = new CompletableFuture<>();
    var _ =
        readSnapshot
            .get()
            .whenCompleteAsync(
                (snapshot, failure) -> {
                  if (!pending.remove(sessionId, subscription) || failure != null) {
                    subscription.close();
                    result.completeExceptionally(
                        requireNonNullElse(
                            failure,
                            ErrorCode.CANCELLED.because(
                                "A later attach, switch or detach took the place of this one")));
                    return;
                  }
                  sessions().stream()
                      .filter(other -> alone && !other.equals(sessionId))
                      .forEach(this::detach);
                  Optional.ofNullable(
                          attached.put(
                              sessionId,
                              new Attachment(
                                  subscription, snapshot.mode(), snapshot.session().agent())))
                      .ifPresent(earlier -> earlier.subscription().close());
                  connections.presence.bind(sessionId, peer, snapshot.mode());
                  Subscription.Sink sink = audience.sinkFor(snapshot);
                  result.complete(snapshot);
                  long lastSeq = snapshot.session().lastSeq();
                  if (peer.device().via() == null) {
                    subscription.start(requireNonNullElse(after, lastSeq), lastSeq, sink);
                  } else {
                    // Its own host gives it the events, from the store.
                    subscription.close();
                  }
                },
                peer.remote().thread());
    return result;
  }

  /** Starts a call after all earlier ones have started: at once, if they have. */
  public <T> CompletableFuture<T> inOrder(Supplier<CompletableFuture<T>> start) {
    synchronized (this) {
      if (!started.isDone()) {
        return inOrder(() -> completedFuture(None.NONE), _ -> start.get());
      }
    }
    return start.get();
  }

  /**
   * As above, for a call that has to find something out first. It starts on the connection's
   * thread.
   */
  public synchronized <F, T> CompletableFuture<T> inOrder(
      Supplier<CompletableFuture<F>> find, Function<F, CompletableFuture<T>> start) {
    CompletableFuture<?> earlier = started;
    CompletableFuture<None> turn = new CompletableFuture<>();
    started = turn;
    CompletableFuture<T> result = new CompletableFuture<>();
    var _ =
        earlier
            .thenCompose(_ -> find.get())
            .whenCompleteAsync(
                (found, failure) -> {
                  // The door hears of a result that is ready at once before the next call starts.
                  var _ =
                      (failure == null
                              ? completedFuture(found)
                              : CompletableFuture.<F>failedFuture(failure))
                          .thenCompose(start)
                          .whenComplete(Futures.into(result));
                  turn.complete(None.NONE);
                },
                peer.remote().thread());
    return result;
  }

  private void abandon(String sessionId) {
    Optional.ofNullable(pending.remove(sessionId)).ifPresent(Subscription::close);
  }

  public List<String> sessions() {
    return List.copyOf(attached.keySet());
  }

  /** Unsubscribes, and then releases the binding. Also for a door whose session was deleted. */
  public void detach(String sessionId) {
    abandon(sessionId);
    Attachment attachment = attached.remove(sessionId);
    if (attachment != null) {
      attachment.subscription().close();
      connections.presence.release(sessionId, peer);
    }
  }

  public void watch() {
    Watch.Sink sink = audience.watcher();
    if (watch == null && !closed && sink != null) {
      watch =
          new Watch(
              peer.remote(),
              (sessionId, change) -> {
                if (peer.device().maySee(sessionId)) {
                  peer.whenWritable("summary " + sessionId, () -> change.accept(sink));
                }
              });
      connections.feeds.add(watch);
    }
  }

  /** Returns a session's agent, if this connection drives that session. */
  public Optional<String> agentDriven(String sessionId) {
    return Optional.ofNullable(attached.get(sessionId))
        .filter(attachment -> attachment.mode() == AttachMode.DRIVE)
        .map(Attachment::agent);
  }

  public Optional<AttachMode> modeIn(String sessionId) {
    return Optional.ofNullable(attached.get(sessionId)).map(Attachment::mode);
  }

  /** The connection has credit again. */
  public void resume() {
    peer.resume();

    List.copyOf(attached.values()).forEach(attachment -> attachment.subscription().resume());
  }

  public void close() {
    closed = true;
    Stream.concat(pending.keySet().stream(), attached.keySet().stream())
        .toList()
        .forEach(this::detach);
    if (watch != null) {
      connections.feeds.remove(watch);
    }
    connections.disconnected(peer);
  }
}
