package dev.stayline.cli.bridge;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.client.Connection;
import dev.stayline.client.PeerHandler;
import dev.stayline.client.StaylineClient;
import dev.stayline.door.link.Caller;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The way to a gateway. It connects at first use, and again at the next if that failed, so that the
 * failure reaches whoever asked. Thread-safe.
 */
public final class LazyClient implements Caller, AutoCloseable {
  private static final long RETRY_MILLIS = 20;

  private record Unsent<O>(
      long ticket,
      Function<Connection, CompletableFuture<O>> send,
      Repeat repeat,
      CompletableFuture<O> result) {}

  /**
   * In the order in which they were made, which is the order in which they go, also when repeated.
   */
  private final SortedMap<Long, Unsent<?>> unsent = new TreeMap<>();

  private long lastTicket;
  private boolean awaitingConnection;
  private volatile boolean closed;
  private final Function<PeerHandler, StaylineClient> connect;
  private volatile PeerHandler handler = _ -> {};
  private @Nullable CompletableFuture<StaylineClient> client;

  /** {@code connect} may block. */
  public LazyClient(Function<PeerHandler, StaylineClient> connect) {
    this.connect = connect;
  }

  /** Call it before the first use. */
  void handleWith(PeerHandler handler) {
    this.handler = handler;
  }

  synchronized CompletableFuture<StaylineClient> client() {
    if (client == null || client.isCompletedExceptionally()) {
      client =
          CompletableFuture.supplyAsync(() -> connect.apply(handler), Thread::startVirtualThread);
    }
    return client;
  }

  @Override
  public synchronized <I extends Record, O extends Record> CompletableFuture<O> call(
      Operation<I, O> operation,
      Supplier<I> input,
      Repeat repeat,
      CompletableFuture<None> withdrawn) {
    CompletableFuture<O> result = new CompletableFuture<>();
    enqueue(
        new Unsent<>(
            ++lastTicket,
            connection -> connection.call(operation, input.get(), withdrawn),
            repeat,
            result));
    return result;
  }

  private synchronized void enqueue(Unsent<?> call) {
    unsent.put(call.ticket(), call);
    if (!awaitingConnection) {
      awaitingConnection = true;
      sendWhenConnected();
    }
  }

  private void sendWhenConnected() {
    var _ = client().thenCompose(StaylineClient::connection).whenComplete(this::sendAll);
  }

  private synchronized void sendAll(Connection connection, @Nullable Throwable failure) {
    if (failure == null && connection.lost().isDone()) {
      // The client has not noticed yet.
      CompletableFuture.delayedExecutor(RETRY_MILLIS, TimeUnit.MILLISECONDS)
          .execute(this::sendWhenConnected);
      return;
    }
    List<Unsent<?>> calls = List.copyOf(unsent.values());
    unsent.clear();
    awaitingConnection = false;
    for (Unsent<?> call : calls) {
      send(call, failure == null ? completedFuture(connection) : failedFuture(failure));
    }
  }

  private <O> void send(Unsent<O> call, CompletableFuture<Connection> connection) {
    var _ =
        connection
            .thenCompose(call.send())
            .whenComplete((result, failure) -> {
              if (failure == null) {
                call.result().complete(result);
              } else if (call.repeat() == Repeat.SAFE
                  && !closed
                  && StaylineException.in(failure)
                      .filter(why -> why.is(ErrorCode.CONNECTION_LOST))
                      .isPresent()) {
                enqueue(call);
              } else {
                call.result().completeExceptionally(failure);
              }
            });
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (client != null) {
      var _ = client.thenAccept(StaylineClient::close);
    }
  }
}
