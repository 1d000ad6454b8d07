package dev.stayline.client;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ChannelOperations.ChannelOffer;
import dev.stayline.protocol.operation.ConnectionOperations.Resume;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.rpc.RpcMessage;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import tools.jackson.databind.JsonNode;

/**
 * A client that reconnects by itself, and resumes the sessions that it follows from their cursors.
 * Thread-safe.
 */
public final class StaylineClient implements AutoCloseable {
  private static final Duration FIRST_RETRY = Duration.ofMillis(50);
  private static final Duration LONGEST_RETRY = Duration.ofMillis(500);

  /** How long a call waits for a lost connection to come back. Following waits for ever. */
  private static final Duration CALL_PATIENCE = Duration.ofSeconds(60);

  private final Endpoint endpoint;
  private final Map<String, SessionFollower> followers = new ConcurrentHashMap<>();

  /** Not yet complete while reconnecting. */
  private volatile CompletableFuture<Connection> current = new CompletableFuture<>();

  private volatile boolean closed;

  private final PeerHandler handler;

  private StaylineClient(Endpoint endpoint, PeerHandler application) {
    this.handler =
        new PeerHandler() {
          @Override
          public void notification(RpcMessage.Notification notification) {
            notified(notification);
            application.notification(notification);
          }

          @Override
          public CompletableFuture<?> request(String method, JsonNode params) {
            return application.request(method, params);
          }

          @Override
          public boolean offered(ChannelOffer offer, DataChannel channel) {
            return application.offered(offer, channel);
          }
        };
    this.endpoint = endpoint;
  }

  /** Connects, or throws a {@link StaylineException} if the gateway is not there now. */
  public static StaylineClient connect(Endpoint endpoint) {
    return connect(endpoint, _ -> {});
  }

  /**
   * Also passes on every notification, request and offer. Followed sessions alone are taken up
   * again after a reconnection: {@link #connection} tells when to subscribe to anything else again.
   */
  public static StaylineClient connect(Endpoint endpoint, PeerHandler handler) {
    StaylineClient client = new StaylineClient(endpoint, handler);
    client.current.complete(Connection.open(endpoint, client.handler));
    Thread.ofVirtual().name("stayline-reconnect").start(client::stayConnected);
    return client;
  }

  /** Makes a call once. After {@code connection-lost} it may or may not have taken effect. */
  public <I extends Record, O extends Record> CompletableFuture<O> call(
      Operation<I, O> operation, I input) {
    return connection().thenCompose(connection -> connection.call(operation, input));
  }

  public CompletableFuture<JsonNode> call(String method, JsonNode params) {
    return connection().thenCompose(connection -> connection.call(method, params));
  }

  /**
   * Repeats a call until it is answered. It is for calls that are safe to repeat: reads, and writes
   * that carry their own id, such as a prompt with a submission id.
   */
  public <I extends Record, O extends Record> CompletableFuture<O> insist(
      Operation<I, O> operation, I input) {
    return call(operation, input)
        .exceptionallyComposeAsync(
            failure -> {
              boolean again =
                  !closed
                      && StaylineException.in(failure)
                          .filter(why -> why.is(ErrorCode.CONNECTION_LOST))
                          .isPresent();
              return again ? insist(operation, input) : failedFuture(failure);
            },
            CompletableFuture.delayedExecutor(FIRST_RETRY.toMillis(), TimeUnit.MILLISECONDS));
  }

  /** Follows a session until this client is closed, in place of any earlier listener to it. */
  public void follow(Attach request, SessionListener listener) {
    SessionFollower follower = new SessionFollower(request, listener);
    followers.put(request.sessionId(), follower);
    var _ = current.thenAccept(follower::attach);
  }

  /** Waits for a call, and throws its {@link StaylineException} unwrapped. */
  public static <T> T waitFor(CompletableFuture<T> call) {
    return StaylineException.await(call);
  }

  /** Stops following a session. */
  public CompletableFuture<None> unfollow(String sessionId) {
    Optional.ofNullable(followers.remove(sessionId)).ifPresent(SessionFollower::drop);
    return insist(EventOperations.DETACH, new SessionRef(sessionId));
  }

  /**
   * Returns the connection of the moment: for opening channels, for its {@link Connection#lost},
   * and for its {@link Connection#welcome}, which says whether leases and processes were taken
   * over.
   */
  public CompletableFuture<Connection> connection() {
    return current
        .copy()
        .orTimeout(CALL_PATIENCE.toSeconds(), TimeUnit.SECONDS)
        .exceptionally(failure -> {
          throw StaylineException.in(failure)
              .orElseGet(() ->
                  ErrorCode.UNREACHABLE.because(
                      "The gateway has not come back in %d s", CALL_PATIENCE.toSeconds()));
        });
  }

  private void stayConnected() {
    while (true) {
      Connection last = current.join();
      StaylineException why = last.lost().join();
      if (closed) {
        return;
      }
      current = new CompletableFuture<>();
      followers.values().forEach(follower -> follower.disconnected(why));
      try {
        Connection connection = reconnect(last.welcome().resume());
        current.complete(connection);
        if (closed) {
          connection.close();
        }
        followers.values().forEach(follower -> follower.attach(connection));
      } catch (StaylineException refused) {
        current.completeExceptionally(refused);
        followers.values().forEach(follower -> follower.end(refused));
        return;
      }
    }
  }

  /** Takes over from the lost connection where the gateway allows, and so keeps its leases. */
  private Connection reconnect(Resume from) {
    for (long pause = FIRST_RETRY.toNanos();
        !closed;
        pause = Math.min(2 * pause, LONGEST_RETRY.toNanos())) {
      // Jittered, so that a restarted gateway is not met by all of its clients at once.
      LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(pause / 2, pause));
      try {
        return Connection.open(endpoint, handler, from);
      } catch (StaylineException e) {
        if (!e.is(ErrorCode.UNREACHABLE) && !e.is(ErrorCode.STORAGE_FAILED)) {
          throw e;
        }
      }
    }
    throw ErrorCode.CONNECTION_LOST.because("The client was closed");
  }

  private void notified(RpcMessage.Notification notification) {
    SessionFollower follower = followers.get(Json.text(notification.params(), "sessionId", ""));
    if (follower == null) {
      return;
    }
    switch (notification.method()) {
      case EventOperations.APPENDED -> follower.appended(notification.params());
      case EventOperations.DELETED ->
          follower.end(ErrorCode.NOT_FOUND.because("The session has been deleted"));
      default -> {}
    }
  }

  @Override
  public void close() {
    closed = true;
    var _ = current.thenAccept(Connection::close);
  }
}
