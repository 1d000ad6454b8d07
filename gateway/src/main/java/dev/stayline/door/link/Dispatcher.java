package dev.stayline.door.link;

import static io.netty.handler.codec.http.websocketx.WebSocketCloseStatus.PROTOCOL_ERROR;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.wire.Frame;
import dev.stayline.protocol.wire.MalformedException;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The receiving side of a socket. Messages are dispatched in the order in which they came. At the
 * bound on requests in flight, reading pauses.
 */
public final class Dispatcher extends ChannelInboundHandlerAdapter
    implements InFlightCalls.Replies {

  /** Fired through a pipeline to close its connection. */
  public record Close(WebSocketCloseStatus status) {}

  private static final Logger LOG = System.getLogger(Dispatcher.class.getName());

  private final Channel channel;
  private final Link link;
  private final Service service;
  private final Limits limits;
  private final Executor parsers;

  /**
   * {@link Incoming} messages, and frames. Reading pauses while anything waits, so this holds one
   * read.
   */
  private final Queue<Object> inbox = new ArrayDeque<>();

  private long inboxBytes;

  private final InFlightCalls calls;

  /**
   * Whether a large message is being parsed off the event loop, or waits for the memory for that.
   */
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
    this.calls = new InFlightCalls(service, limits, this);
    link.onClose(() -> {
      inbox.forEach(Dispatcher::drop);
      inbox.clear();
      calls.close();
      service.close();
    });
  }

  /**
   * Goes last in its pipeline. A connection that arrives while the gateway stops is told to try
   * later.
   */
  public void install(BooleanSupplier stopping) {
    channel.pipeline().addLast(this);
    if (stopping.getAsBoolean()) {
      close(WebSocketCloseStatus.TRY_AGAIN_LATER, "stopping");
    }
  }

  private void close(WebSocketCloseStatus status, @Nullable String reason) {
    link.close(new WebSocketCloseStatus(status.code(), reason));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (message instanceof Incoming incoming && incoming.isTooLarge() && !link.isClosed()) {
      calls.dispatch(incoming.parseNow(), incoming);
      close(WebSocketCloseStatus.MESSAGE_TOO_BIG, "message-too-large");
    } else if (inboxBytes > limits.bytes(Limit.BYTES_IN_FLIGHT)) {
      link.expel("too-much-in-flight");
    }
    if (link.isClosed()) {
      drop(message);
      return;
    }
    inbox.add(message);
    inboxBytes += sizeOf(message);
    drain();
  }

  private static int sizeOf(Object message) {
    return message instanceof Frame frame ? frame.size() : ((Incoming) message).size();
  }

  private static void drop(Object message) {
    if (message instanceof Incoming incoming) {
      incoming.close();
    }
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
          parse((Incoming) message);
        }
      }
    } finally {
      draining = false;
    }
    channel.config().setAutoRead(hasRoom() || link.isClosed());
    if (inputEnded && inbox.isEmpty() && !parsing && !calls.anyInFlight()) {
      // The peer may be dead, and a reply may never come, so it holds nothing while it waits.
      link.cleanUp();
      if (!calls.anyForLater()) {
        link.close(WebSocketCloseStatus.NORMAL_CLOSURE);
      }
    }
  }

  private boolean hasRoom() {
    return !parsing && calls.hasRoom();
  }

  private void parse(Incoming message) {
    if (message.isSmall()) {
      try (message) {
        calls.dispatch(message.parseNow(), message);
      }
      return;
    }
    parsing = true;
    var _ =
        message
            .parse(parsers)
            .exceptionally(
                failure -> new Parsed.Refused(message.envelope(), Catalogue.failureOf(failure)))
            .thenAccept(parsed -> onThread(() -> parsed(parsed, message)));
  }

  private void parsed(Parsed parsed, Incoming message) {
    parsing = false;
    try (message) {
      if (!link.isClosed()) {
        calls.dispatch(parsed, message);
      }
    }
    drain();
  }

  @Override
  public void reply(JsonNode id, byte[] message, Runnable done) {
    link.send(message, done);
  }

  @Override
  public void requestEnded() {
    drain();
  }

  @Override
  public @Nullable CompletableFuture<JsonNode> asked(JsonNode id) {
    return link.asked(id);
  }

  @Override
  public void onThread(Runnable task) {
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
      case MalformedException _ -> close(PROTOCOL_ERROR, cause.getMessage());
      case DecoderException _ -> close(PROTOCOL_ERROR, "malformed-frame");
      default -> link.abort(cause);
    }
  }

  public static Failure tooLarge(Limits limits) {
    return ErrorCode.TOO_LARGE
        .because(
            "A message may have up to %d bytes (%s)",
            limits.amount(Limit.CLIENT_MESSAGE), limits.sourceOf(Limit.CLIENT_MESSAGE))
        .failure();
  }
}
