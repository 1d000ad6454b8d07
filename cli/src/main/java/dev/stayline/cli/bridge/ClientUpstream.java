package dev.stayline.cli.bridge;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.client.PeerHandler;
import dev.stayline.client.SessionListener;
import dev.stayline.core.agent.AgentProbe;
import dev.stayline.door.acp.Upstream;
import dev.stayline.ground.capacity.MemoryBudget;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/** The gateway behind a client that reconnects, and takes up each session from its cursor. */
final class ClientUpstream implements Upstream, PeerHandler {
  /** Events that may wait for the service's thread. Past that, the gateway is held back. */
  private static final int MAX_WAITING = 1024;

  /** A large event counts as several, so that those which wait fit in the heap. */
  private static final int BYTES_PER_PLACE = MemoryBudget.OF_PROCESS.largestMessage() / MAX_WAITING;

  private final LazyClient gateway;
  private final Executor thread;
  private final PathMapping paths;
  private final Semaphore room = new Semaphore(MAX_WAITING);
  private AgentProbe.User user = AgentProbe.NOBODY;

  /**
   * Following and unfollowing go one after another, so that no event of an old attachment is taken
   * for a new one's.
   */
  private CompletableFuture<None> lastChange = completedFuture(None.NONE);

  ClientUpstream(LazyClient gateway, Executor thread, PathMapping paths) {
    this.gateway = gateway;
    this.thread = thread;
    this.paths = paths;
    gateway.handleWith(this);
  }

  @Override
  public <I extends Record, O extends Record> CompletableFuture<O> call(
      Operation<I, O> operation,
      Supplier<I> input,
      Repeat repeat,
      CompletableFuture<None> withdrawn) {
    // Results take the way that events do, so neither overtakes the other.
    return gateway
        .call(operation, input, repeat, withdrawn)
        .exceptionallyCompose(failure ->
            failedFuture(
                operation.equals(SessionOperations.CREATE) ? paths.explain(failure) : failure))
        .whenCompleteAsync((_, _) -> {}, thread);
  }

  @Override
  public void follow(String sessionId, long after, Follower follower) {
    lastChange =
        unfollow(sessionId)
            .thenCompose(_ -> gateway.client())
            .thenAccept(
                client -> client.follow(new Attach(sessionId, null, after), listenerFor(follower)))
            .handle((_, failure) -> {
              if (failure != null) {
                thread.execute(() -> follower.ended(failure));
              }
              return None.NONE;
            });
  }

  private SessionListener listenerFor(Follower follower) {
    AtomicBoolean attached = new AtomicBoolean();
    return new SessionListener() {
      @Override
      public void attached(Snapshot snapshot) {
        if (!attached.getAndSet(true)) {
          hand(follower, 1, () -> follower.attached(snapshot));
        }
      }

      @Override
      public void event(Event event) {
        hand(
            follower,
            Math.clamp(event.data().length() / BYTES_PER_PLACE, 1, MAX_WAITING),
            () -> follower.hear(event));
      }

      @Override
      public void ended(StaylineException why) {
        thread.execute(() -> follower.ended(why));
      }
    };
  }

  private void hand(Follower follower, int places, Runnable task) {
    room.acquireUninterruptibly(places);
    thread.execute(() -> {
      room.release(places);
      try {
        task.run();
      } catch (RuntimeException | OutOfMemoryError e) {
        // Going on would hide a missed event.
        follower.ended(e);
      }
    });
  }

  @Override
  public CompletableFuture<None> unfollow(String sessionId) {
    CompletableFuture<None> detached =
        lastChange.thenComposeAsync(
            _ -> gateway.client().thenCompose(client -> client.unfollow(sessionId)),
            Thread::startVirtualThread);
    lastChange = detached.exceptionally(_ -> None.NONE);
    return detached;
  }

  @Override
  public void putQuestionsTo(AgentProbe.User user) {
    this.user = user;
  }

  @Override
  public CompletableFuture<?> request(String method, JsonNode params) {
    return completedFuture(params).thenComposeAsync(_ -> user.ask(method, params), thread);
  }

  @Override
  public void notification(RpcMessage.Notification notification) {
    if (!notification.method().equals(EventOperations.APPENDED)) {
      thread.execute(() -> user.tell(notification.method(), notification.params()));
    }
  }

  @Override
  public void resume() {}

  @Override
  public void close() {
    gateway.close();
  }
}
