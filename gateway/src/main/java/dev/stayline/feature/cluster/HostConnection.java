package dev.stayline.feature.cluster;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.client.PeerHandler;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.protocol.operation.ConnectionOperations.Resume;
import dev.stayline.protocol.operation.None;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A connection to another host, on which what is sent keeps its order from before it has opened.
 * Thread-safe.
 */
final class HostConnection {
  private static final Executor WAITING = task -> Thread.ofVirtual().name("host-line").start(task);

  final StoredHost host;
  private final CompletableFuture<Connection> opened = new CompletableFuture<>();
  private CompletableFuture<?> lastSent = opened;

  HostConnection(StoredHost host, Endpoint endpoint, PeerHandler handler, @Nullable Resume resume) {
    this.host = host;
    WAITING.execute(() -> {
      try {
        Connection connection = Connection.open(endpoint, handler, resume);
        if (!opened.complete(connection)) {
          connection.close();
        }
      } catch (RuntimeException e) {
        opened.completeExceptionally(e);
      }
    });
  }

  /** Completes, if the connection ever opened, with what lets a later one take over from it. */
  CompletableFuture<Resume> resume() {
    return opened.thenApply(connection -> connection.welcome().resume());
  }

  CompletableFuture<?> ended() {
    return opened.thenCompose(Connection::lost).handle((_, _) -> None.NONE);
  }

  <T> CompletableFuture<T> send(Function<Connection, CompletableFuture<T>> request) {
    return send(request, false);
  }

  /** Also holds back later requests until this one is answered. */
  <T> CompletableFuture<T> sendAlone(Function<Connection, CompletableFuture<T>> request) {
    return send(request, true);
  }

  private synchronized <T> CompletableFuture<T> send(
      Function<Connection, CompletableFuture<T>> request, boolean alone) {
    CompletableFuture<None> sent = new CompletableFuture<>();
    CompletableFuture<T> reply =
        lastSent
            .handle((_, _) -> None.NONE)
            .thenCompose(_ -> {
              try {
                return request.apply(opened.join());
              } finally {
                // As a new task, since a long queue would otherwise be sent by recursion.
                WAITING.execute(() -> sent.complete(None.NONE));
              }
            });
    lastSent = alone ? reply : sent;
    return reply.exceptionallyCompose(
        failure -> failedFuture(HostCalls.asUnreachable(host, failure)));
  }

  void close() {
    opened.completeExceptionally(HostCalls.lapsed(host));
    var _ = opened.thenAcceptAsync(Connection::close, WAITING);
  }
}
