package dev.stayline.client;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/**
 * One connection to a gateway. When it is lost, every pending and later call fails with {@code
 * connection-lost} and the reason. Replies and notifications arrive in order on one thread.
 */
public final class Connection implements AutoCloseable {
  private final Map<Long, CompletableFuture<JsonNode>> pending = new ConcurrentHashMap<>();
  private final AtomicLong lastId = new AtomicLong();
  private final CompletableFuture<StaylineException> lost = new CompletableFuture<>();
  private final Consumer<RpcMessage.Notification> notifications;
  private final Carrier carrier;

  private Connection(Endpoint endpoint, Consumer<RpcMessage.Notification> notifications) {
    this.notifications = notifications;
    Carrier.Listener listener =
        new Carrier.Listener() {
          @Override
          public void message(byte[] json) {
            receive(json);
          }

          @Override
          public void lost(String reason) {
            lose(reason);
          }
        };
    carrier =
        switch (endpoint) {
          case Endpoint.Local(Home home) -> UnixCarrier.open(home, listener);
          case Endpoint.Remote remote -> WebSocketCarrier.open(remote, listener);
        };
    var _ = lost.thenRun(carrier::close);
  }

  /** Connects, or throws a {@link StaylineException} that says why it cannot. */
  public static Connection open(
      Endpoint endpoint, Consumer<RpcMessage.Notification> notifications) {
    return new Connection(endpoint, notifications);
  }

  public <I extends Record, O extends Record> CompletableFuture<O> call(
      Operation<I, O> operation, I input) {
    return call(operation.name(), input)
        .thenApply(result -> Json.MAPPER.treeToValue(result, operation.output()));
  }

  /** Calls any operation, even one that this library does not know. */
  public CompletableFuture<JsonNode> call(String method, Object params) {
    CompletableFuture<JsonNode> reply = new CompletableFuture<>();
    send(method, params, reply);
    return reply;
  }

  /** What already depends on {@code reply} runs before the next message is handled. */
  void send(String method, Object params, CompletableFuture<JsonNode> reply) {
    long id = lastId.incrementAndGet();
    pending.put(id, reply);
    if (lost.isDone()) {
      failPending();
    } else {
      carrier.send(RpcMessage.request(id, method, params));
    }
  }

  /** Completes, with the reason, when the connection has been lost or closed. */
  public CompletableFuture<StaylineException> lost() {
    return lost.copy();
  }

  private void receive(byte[] json) {
    try {
      switch (lost.isDone() ? null : RpcMessage.of(Json.MAPPER.readTree(json)).orElse(null)) {
        case RpcMessage.Result(JsonNode id, JsonNode result) -> take(id).complete(result);
        case RpcMessage.Refusal(JsonNode id, JsonNode error) when id.isNull() ->
            refused(RpcErrors.decode(error));
        case RpcMessage.Refusal(JsonNode id, JsonNode error) ->
            take(id).completeExceptionally(new StaylineException(RpcErrors.decode(error)));
        case RpcMessage.Notification notification -> notifications.accept(notification);
        case RpcMessage.Request(JsonNode id, String method, _) ->
            carrier.send(
                RpcMessage.refusal(
                    id,
                    RpcErrors.encode(
                        ErrorCode.UNKNOWN_METHOD
                            .because("Method not found: %s", method)
                            .failure())));
        case null -> {}
      }
    } catch (RuntimeException e) {
      lose("handling a message failed with " + e);
    }
  }

  /**
   * The gateway could not take some message, and cannot say which. Every pending call fails with
   * its reason, since repeating the culprit on a new connection would never end.
   */
  private void refused(Failure why) {
    lost.complete(new StaylineException(why));
    failPending();
  }

  private CompletableFuture<JsonNode> take(JsonNode id) {
    return requireNonNullElse(pending.remove(id.asLong(0)), new CompletableFuture<>());
  }

  private void lose(String reason) {
    lost.complete(
        ErrorCode.CONNECTION_LOST.because("The connection to the gateway was lost: %s", reason));
    failPending();
  }

  private void failPending() {
    pending
        .keySet()
        .forEach(id ->
            Optional.ofNullable(pending.remove(id))
                .ifPresent(call -> call.completeExceptionally(lost.join())));
  }

  @Override
  public void close() {
    lose("it was closed");
  }
}
