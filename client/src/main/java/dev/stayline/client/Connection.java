package dev.stayline.client;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ChannelOperations;
import dev.stayline.protocol.operation.ChannelOperations.ChannelOffer;
import dev.stayline.protocol.operation.ChannelOperations.OpenChannel;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.ConnectionOperations.Hello;
import dev.stayline.protocol.operation.ConnectionOperations.Resume;
import dev.stayline.protocol.operation.ConnectionOperations.Welcome;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.wire.Frame;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * One connection to a gateway, on any carrier. When it is lost, every pending and later call fails
 * with {@code connection-lost} and the reason. Replies and notifications arrive in order on one
 * thread. Thread-safe.
 */
public final class Connection implements AutoCloseable {
  /** Long enough for SSH to ask for a password, and for the far side to start a gateway. */
  private static final long WELCOME_WITHIN_SECONDS = 180;

  private static final long DRAIN_WITHIN_SECONDS = 10;

  private final Map<Long, CompletableFuture<JsonNode>> pending = new ConcurrentHashMap<>();
  private final Map<Integer, DataChannel> channels = new ConcurrentHashMap<>();
  private final AtomicLong lastId = new AtomicLong();
  private final CompletableFuture<StaylineException> lost = new CompletableFuture<>();
  private final CompletableFuture<Outbox> outbox = new CompletableFuture<>();
  private final CompletableFuture<JsonNode> welcome = new CompletableFuture<>();
  private final PeerHandler handler;
  private int lastChannel = -1;

  private Connection(PeerHandler handler) {
    this.handler = handler;
  }

  /** Connects and says hello, or throws a {@link StaylineException} that says why it cannot. */
  public static Connection open(Endpoint endpoint, PeerHandler handler) {
    return open(endpoint, handler, null);
  }

  /** Also takes over from an earlier connection, if {@link #welcome} then says so. */
  public static Connection open(Endpoint endpoint, PeerHandler handler, @Nullable Resume resume) {
    Connection connection = new Connection(handler);
    connection.outbox.complete(new Outbox(Carrier.open(endpoint, connection.new Inbox())));
    var _ = connection.lost.thenRun(connection.outbox.join()::close);
    connection.send(
        ConnectionOperations.HELLO.name(),
        new Hello(ConnectionOperations.PROTOCOL_VERSION, resume),
        connection.welcome);
    try {
      connection.welcome.orTimeout(WELCOME_WITHIN_SECONDS, TimeUnit.SECONDS).join();
      return connection;
    } catch (CompletionException e) {
      connection.close();
      StaylineException why =
          StaylineException.in(e)
              .orElseGet(() -> ErrorCode.UNREACHABLE.because("The gateway has not answered"));
      throw why.is(ErrorCode.CONNECTION_LOST)
          ? ErrorCode.UNREACHABLE.because("%s", why.getMessage())
          : why;
    }
  }

  public Welcome welcome() {
    return Json.MAPPER.treeToValue(welcome.join(), Welcome.class);
  }

  public <I extends Record, O extends Record> CompletableFuture<O> call(
      Operation<I, O> operation, I input) {
    return call(operation, input, new CompletableFuture<>());
  }

  /** As above. Once {@code withdrawn} completes, the gateway is asked to give the call up. */
  public <I extends Record, O extends Record> CompletableFuture<O> call(
      Operation<I, O> operation, I input, CompletableFuture<?> withdrawn) {
    CompletableFuture<JsonNode> reply = new CompletableFuture<>();
    long id = send(operation.name(), input, reply);
    var _ = withdrawn.thenRun(() -> emit(RpcMessage.CANCEL, Map.of("requestId", id)));
    return reply.thenApply(result -> Json.MAPPER.treeToValue(result, operation.output()));
  }

  /** Calls any operation, or a module's method. */
  public CompletableFuture<JsonNode> call(String method, Object params) {
    CompletableFuture<JsonNode> reply = new CompletableFuture<>();
    send(method, params, reply);
    return reply;
  }

  /** Sends a notification, which is how a module emits an event. */
  public void emit(String method, Object params) {
    outbox.join().send(RpcMessage.notification(method, params));
  }

  public CompletableFuture<DataChannel> openToModule(String module, String name, int kind) {
    return openChannel(
        ChannelOperations.OPEN, kind, id -> new OpenChannel(id, kind, name, module, null, null));
  }

  /** Opens a channel to another connection that is attached to the same session. */
  public CompletableFuture<DataChannel> openToClient(
      String sessionId, String connectionId, String name, int kind) {
    return openChannel(
        ChannelOperations.OPEN,
        kind,
        id -> new OpenChannel(id, kind, name, null, sessionId, connectionId));
  }

  /**
   * Calls an operation that opens a channel to the gateway itself. {@link Transfers} does this for
   * you.
   */
  public <I extends Record> CompletableFuture<DataChannel> openToGateway(
      Operation<I, ?> operation, IntFunction<I> withChannelId) {
    return openChannel(operation, TransferOperations.KIND, withChannelId);
  }

  /** Synchronized, because ids must reach the gateway in rising order. */
  private synchronized <I extends Record> CompletableFuture<DataChannel> openChannel(
      Operation<I, ?> operation, int kind, IntFunction<I> withId) {
    lastChannel += 2;
    int id = lastChannel;
    int epoch = Math.toIntExact(welcome().generation());
    CompletableFuture<JsonNode> reply = new CompletableFuture<>();
    CompletableFuture<DataChannel> opened =
        reply.thenApply(result -> {
          DataChannel channel = addChannel(id, kind, epoch);
          channel.opened(result);
          return channel;
        });
    send(operation.name(), withId.apply(id), reply);
    return opened;
  }

  private DataChannel addChannel(int id, int kind, int epoch) {
    DataChannel channel =
        new DataChannel(outbox.join(), id, kind, epoch, () -> channels.remove(id));
    channels.put(id, channel);
    if (lost.isDone()) {
      failAll();
    }
    return channel;
  }

  /** What already depends on {@code reply} runs before the next message is handled. */
  long send(String method, Object params, CompletableFuture<JsonNode> reply) {
    long id = lastId.incrementAndGet();
    pending.put(id, reply);
    if (lost.isDone()) {
      failAll();
    } else {
      outbox.join().send(RpcMessage.request(id, method, params));
    }
    return id;
  }

  /** Completes, with the reason, when the connection has been lost or closed. */
  public CompletableFuture<StaylineException> lost() {
    return lost.copy();
  }

  private void lose(String reason) {
    end(ErrorCode.CONNECTION_LOST.because("The connection to the gateway was lost: %s", reason));
  }

  private void end(StaylineException why) {
    lost.complete(why);
    failAll();
  }

  private void failAll() {
    pending
        .keySet()
        .forEach(id ->
            Optional.ofNullable(pending.remove(id))
                .ifPresent(call -> call.completeExceptionally(lost.join())));
    channels.values().forEach(channel -> channel.ended(ErrorCode.CONNECTION_LOST.code()));
  }

  /** Closes, once the gateway has all that was sent on channels or a few seconds have passed. */
  @Override
  public void close() {
    if (outbox.join().hasSentFrames() && !lost.isDone()) {
      long id = lastId.incrementAndGet();
      CompletableFuture<JsonNode> reply = new CompletableFuture<>();
      pending.put(id, reply);
      outbox.join().sendLast(RpcMessage.request(id, GatewayOperations.PING.name(), None.NONE));
      reply.orTimeout(DRAIN_WITHIN_SECONDS, TimeUnit.SECONDS).handle((_, _) -> None.NONE).join();
    }
    lose("it was closed");
  }

  private final class Inbox implements Carrier.Listener {
    @Override
    public void json(byte[] line) {
      try {
        switch (lost.isDone() ? null : RpcMessage.of(Json.MAPPER.readTree(line)).orElse(null)) {
          case RpcMessage.Result(JsonNode id, JsonNode result) -> take(id).complete(result);
          // The gateway could not take some message, and cannot say which. Every pending call fails
          // with its reason, since repeating the culprit on a new connection would never end.
          case RpcMessage.Refusal(JsonNode id, JsonNode error) when id.isNull() ->
              end(new StaylineException(RpcErrors.decode(error)));
          case RpcMessage.Refusal(JsonNode id, JsonNode error) ->
              take(id).completeExceptionally(new StaylineException(RpcErrors.decode(error)));
          case RpcMessage.Notification(String method, JsonNode why)
              when method.equals(ConnectionOperations.CLOSING) ->
              lose("it closed with " + why.path("code") + " " + Json.text(why, "reason", ""));
          case RpcMessage.Notification notification -> handler.notification(notification);
          case RpcMessage.Request request when request.method().equals(ChannelOperations.OFFER) ->
              offered(request);
          case RpcMessage.Request request -> serve(request);
          case null -> {}
        }
      } catch (JacksonException e) {
        lose("what came was not the protocol. Does a shell start-up file print something?");
      } catch (RuntimeException e) {
        lose("handling a message failed with " + e);
      }
    }

    private CompletableFuture<JsonNode> take(JsonNode id) {
      return requireNonNullElse(pending.remove(id.asLong(0)), new CompletableFuture<>());
    }

    private void serve(RpcMessage.Request request) {
      var _ =
          completedFuture(request)
              .thenCompose(_ ->
                  handler
                      .request(request.method(), request.params())
                      .thenApply(result -> RpcMessage.result(request.id(), result)))
              .exceptionally(failure ->
                  refusal(
                      request,
                      StaylineException.in(failure)
                          .orElseGet(() ->
                              ErrorCode.INTERNAL.because(
                                  "%s failed with %s", request.method(), failure.getCause()))))
              .thenAccept(outbox.join()::send);
    }

    private void offered(RpcMessage.Request request) {
      ChannelOffer offer = Json.MAPPER.treeToValue(request.params(), ChannelOffer.class);
      DataChannel channel = addChannel(offer.channel(), offer.kind(), offer.epoch());
      // Held so that no frame, not even a close, can be queued ahead of the acceptance.
      synchronized (channel) {
        if (handler.offered(offer, channel)) {
          outbox.join().send(RpcMessage.result(request.id(), None.NONE));
          channel.opened(Json.object());
        } else {
          channel.ended(ErrorCode.CHANNEL_REFUSED.code());
          outbox
              .join()
              .send(
                  refusal(
                      request,
                      ErrorCode.CHANNEL_REFUSED.because("the other side has no such channel")));
        }
      }
    }

    private static byte[] refusal(RpcMessage.Request request, StaylineException why) {
      return RpcMessage.refusal(request.id(), RpcErrors.encode(why.failure()));
    }

    @Override
    public void frame(Frame frame) {
      Optional.ofNullable(channels.get(frame.channel()))
          .ifPresent(channel -> channel.arrived(frame));
    }

    @Override
    public void lost(String reason) {
      lose(reason);
    }
  }
}
