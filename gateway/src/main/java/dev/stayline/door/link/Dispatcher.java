package dev.stayline.door.link;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.config.Limit;
import dev.stayline.config.Limits;
import dev.stayline.operation.Catalogue;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.wire.Frame;
import dev.stayline.protocol.wire.MalformedException;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.websocketx.CorruptedWebSocketFrameException;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.NullNode;

/**
 * The receiving side of a connection. Messages are dispatched in the order in which they came, and
 * requests then run concurrently. A request is in flight until its reply has left; at the bound on
 * those, reading pauses.
 */
public final class Dispatcher extends ChannelInboundHandlerAdapter {
  /** For a connection that arrives while the gateway is stopping. */
  public static final Close TRY_LATER =
      new Close(new WebSocketCloseStatus(WebSocketCloseStatus.TRY_AGAIN_LATER.code(), "stopping"));

  /** Fired through a pipeline to close its connection. */
  public record Close(WebSocketCloseStatus status) {}

  /** Longer messages are parsed off the event loop, which other connections share. */
  private static final int PARSE_INLINE_BYTES = 128 * 1024;

  private static final Logger LOG = System.getLogger(Dispatcher.class.getName());

  private final Channel channel;
  private final Link link;
  private final Service service;
  private final Limits limits;
  private final Executor parsers;

  /** JSON as bytes, and frames. Reading pauses while anything waits, so this holds one read. */
  private final Queue<Object> inbox = new ArrayDeque<>();

  private long inboxBytes;

  private final Map<JsonNode, CompletableFuture<None>> withdrawals = new HashMap<>();
  private int requestsInFlight;
  private int requestsForLater;
  private long bytesInFlight;
  private boolean parsing;
  private boolean draining;
  private boolean inputEnded;

  public Dispatcher(
      Channel channel,
      Framing framing,
      Function<Link, Service> door,
      Limits limits,
      Executor parsers) {
    this.channel = channel;
    this.link = new Link(channel, framing);
    this.service = door.apply(link);
    this.limits = limits;
    this.parsers = parsers;
    link.onClose(() -> {
      inbox.clear();
      service.close();
    });
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (link.isClosed()) {
      return;
    }
    if (inboxBytes > limits.amount(Limit.BYTES_IN_FLIGHT)) {
      link.expel("too-much-in-flight");
      return;
    }
    inbox.add(message);
    inboxBytes += sizeOf(message);
    drain();
  }

  private static int sizeOf(Object message) {
    return message instanceof Frame frame ? frame.size() : ((byte[]) message).length;
  }

  private void drain() {
    if (draining) {
      return;
    }
    draining = true;
    try {
      while (!inbox.isEmpty() && hasRoom()) {
        Object message = inbox.remove();
        inboxBytes -= sizeOf(message);
        if (message instanceof Frame frame) {
          service.frame(frame);
        } else {
          parse((byte[]) message);
        }
      }
    } finally {
      draining = false;
    }
    channel.config().setAutoRead(hasRoom() || link.isClosed());
    if (inputEnded && inbox.isEmpty() && !parsing && requestsInFlight == 0) {
      // The peer may be dead, and a reply may never come, so it holds nothing while it waits.
      link.cleanUp();
      if (requestsForLater == 0) {
        link.close(WebSocketCloseStatus.NORMAL_CLOSURE);
      }
    }
  }

  private boolean hasRoom() {
    return !parsing
        && requestsInFlight < limits.amount(Limit.REQUESTS_IN_FLIGHT)
        && bytesInFlight < limits.amount(Limit.BYTES_IN_FLIGHT);
  }

  private void parse(byte[] bytes) {
    if (bytes.length <= PARSE_INLINE_BYTES) {
      dispatch(treeOf(bytes), bytes.length);
      return;
    }
    parsing = true;
    var _ =
        CompletableFuture.supplyAsync(() -> treeOf(bytes), parsers)
            .whenComplete((tree, failure) ->
                onLoop(() -> {
                  parsing = false;
                  if (failure != null) {
                    link.abort(failure);
                  } else if (!link.isClosed()) {
                    dispatch(tree, bytes.length);
                    drain();
                  }
                }));
  }

  /** Returns the missing node for whatever is not JSON. */
  private static JsonNode treeOf(byte[] bytes) {
    try {
      return Json.INBOUND.readTree(bytes);
    } catch (JacksonException e) {
      return MissingNode.getInstance();
    }
  }

  private void dispatch(JsonNode tree, int size) {
    switch (RpcMessage.of(tree).orElse(null)) {
      case RpcMessage.Request request -> begin(request, size);
      case RpcMessage.Notification(String method, JsonNode params)
          when method.equals(RpcMessage.CANCEL) ->
          Optional.ofNullable(withdrawals.get(params.path("requestId")))
              .ifPresent(withdrawn -> withdrawn.complete(None.NONE));
      case RpcMessage.Notification(String method, JsonNode params) ->
          service.notification(method, params);
      case RpcMessage.Result(JsonNode id, JsonNode result) ->
          Optional.ofNullable(link.asked(id))
              .ifPresentOrElse(reply -> reply.complete(result), () -> service.answered(id, result));
      case RpcMessage.Refusal(JsonNode id, JsonNode error) ->
          Optional.ofNullable(link.asked(id))
              .ifPresentOrElse(
                  reply ->
                      reply.completeExceptionally(new StaylineException(RpcErrors.decode(error))),
                  () -> service.answered(id, null));
      case null -> {
        StaylineException why =
            tree.isMissingNode()
                ? ErrorCode.PARSE_ERROR.because(
                    "The message is not JSON, or is nested more than %d deep", Json.MAX_DEPTH)
                : ErrorCode.INVALID_REQUEST.because(
                    "A message must be one JSON-RPC 2.0 object, such as {\"id\":1,\"method\":\"gateway.ping\"}");
        requestsInFlight++;
        reply(RpcMessage.refusal(NullNode.getInstance(), service.errorFor(why.failure())), 0);
      }
    }
  }

  private void begin(RpcMessage.Request request, int size) {
    JsonNode id = request.id();
    CompletableFuture<None> withdrawn = new CompletableFuture<>();
    withdrawals.put(id, withdrawn);
    requestsInFlight++;
    bytesInFlight += size;
    CompletableFuture<?> outcome;
    try {
      outcome = service.request(request.method(), request.params(), withdrawn);
    } catch (RuntimeException e) {
      outcome = failedFuture(e);
    }
    replyWhen(id, outcome, withdrawn, size);
  }

  private void replyWhen(
      JsonNode id, CompletableFuture<?> outcome, CompletableFuture<None> withdrawn, int size) {
    var _ =
        outcome.whenComplete((result, failure) -> {
          if (result instanceof Service.Later(CompletableFuture<?> later, boolean holdsRequest)) {
            int held = holdsRequest ? size : 0;
            onLoop(() -> {
              requestsForLater++;
              var _ =
                  later.whenComplete((_, _) ->
                      onLoop(() -> {
                        requestsForLater--;
                        requestsInFlight++;
                        replyWhen(id, later, withdrawn, held);
                      }));
              landed(size - held);
            });
            return;
          }
          // Encoded where it completes, which for a large result is off the event loop.
          byte[] message = encode(id, result, failure);
          onLoop(() -> {
            withdrawals.remove(id, withdrawn);
            reply(message, size);
          });
        });
  }

  private byte[] encode(JsonNode id, Object result, @Nullable Throwable failure) {
    try {
      return failure == null
          ? RpcMessage.result(id, result)
          : RpcMessage.refusal(id, service.errorFor(Catalogue.failureOf(failure)));
    } catch (RuntimeException | OutOfMemoryError e) {
      return RpcMessage.refusal(id, service.errorFor(Catalogue.failureOf(e)));
    }
  }

  private void landed(int bytes) {
    requestsInFlight--;
    bytesInFlight -= bytes;
    drain();
  }

  private void reply(byte[] message, int requestSize) {
    int size = message.length;
    bytesInFlight += size;
    link.send(message, () -> landed(size + requestSize));
  }

  private void onLoop(Runnable task) {
    if (channel.eventLoop().inEventLoop()) {
      task.run();
    } else {
      channel.eventLoop().execute(task);
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    if (link.hasCredit()) {
      service.resume();
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof Close(WebSocketCloseStatus status)) {
      link.close(status);
    } else if (event instanceof ChannelInputShutdownEvent) {
      // As after `echo ... | nc -U`: the requests are still owed their replies.
      inputEnded = true;
      drain();
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    link.close(WebSocketCloseStatus.NORMAL_CLOSURE);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    LOG.log(Level.DEBUG, "A connection has failed", cause);
    switch (cause) {
      case TooLongFrameException _ -> closeAsTooLarge();
      case CorruptedWebSocketFrameException corrupt
          when corrupt.closeStatus().equals(WebSocketCloseStatus.MESSAGE_TOO_BIG) ->
          closeAsTooLarge();
      case MalformedException malformed
          when malformed.category() == MalformedException.Category.MESSAGE_TOO_LARGE ->
          closeAsTooLarge();
      case MalformedException malformed ->
          link.close(
              new WebSocketCloseStatus(
                  WebSocketCloseStatus.PROTOCOL_ERROR.code(), malformed.getMessage()));
      case DecoderException _ ->
          link.close(
              new WebSocketCloseStatus(
                  WebSocketCloseStatus.PROTOCOL_ERROR.code(), "malformed-frame"));
      default -> link.abort(cause);
    }
  }

  private void closeAsTooLarge() {
    link.send(RpcMessage.refusal(NullNode.getInstance(), service.errorFor(tooLarge(limits))));
    link.close(
        new WebSocketCloseStatus(WebSocketCloseStatus.MESSAGE_TOO_BIG.code(), "message-too-large"));
  }

  public static Failure tooLarge(Limits limits) {
    return ErrorCode.TOO_LARGE
        .because(
            "A message may have up to %d bytes (the limit client_message)",
            limits.amount(Limit.CLIENT_MESSAGE))
        .failure();
  }
}
