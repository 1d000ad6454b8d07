package dev.stayline.door.http;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.door.link.Dispatcher;
import dev.stayline.door.link.Framing;
import dev.stayline.door.link.Incoming;
import dev.stayline.door.link.Link;
import dev.stayline.door.link.Service;
import dev.stayline.door.link.WebSocketCarrier;
import dev.stayline.door.moq.MediaDoor;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameStreamException;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Serves one connection's authenticated requests, one at a time, or turns it into a WebSocket. */
public final class HttpDoor extends SimpleChannelInboundHandler<FullHttpRequest> {
  private static final Logger LOG = System.getLogger(HttpDoor.class.getName());
  static final String API = "/api/v1/";
  static final String MEDIA = "/moq";

  /** Chooses what a WebSocket speaks, or throws a failure that says why there is nothing there. */
  public interface Sockets {
    Function<Link, Service> doorAt(String path, Map<String, List<String>> query, Device device);
  }

  private final HttpContext shared;
  private final Authenticator authenticator;
  private final BodyGatherer bodies;

  /** Completes on the event loop when every request so far has been answered. */
  private CompletableFuture<?> answered = completedFuture(None.NONE);

  /** The last request that went to a route, whose answer may be a stream. */
  private @Nullable Exchange exchange;

  private HttpDoor(HttpContext shared, Authenticator authenticator) {
    this.authenticator = authenticator;
    this.shared = shared;
    this.bodies = new BodyGatherer(shared.limits());
  }

  static void install(
      ChannelPipeline pipeline,
      ChannelHandler codec,
      TokenDeadline tokenDeadline,
      HttpContext shared) {
    Authenticator authenticator = new Authenticator(shared, tokenDeadline);
    Limits limits = shared.limits();

    HttpDoor door = new HttpDoor(shared, authenticator);
    pipeline.addLast(
        new IdleStateHandler(0, 0, limits.millis(Limit.DROP_SILENT_AFTER), TimeUnit.MILLISECONDS),
        codec,
        authenticator,
        new FileRoute(shared, authenticator, () -> door.answered.isDone()),
        door.bodies,
        new HttpObjectAggregator(limits.amount(Limit.CLIENT_MESSAGE)),
        door);
  }

  static Map<String, List<String>> queryOf(HttpRequest request) {
    try {
      return QueryStringDecoder.builder()
          .semicolonIsNormalChar(true)
          .build(request.uri())
          .parameters();
    } catch (IllegalArgumentException badEscape) {
      throw ErrorCode.INVALID_REQUEST.because("The query string is malformed");
    }
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
    try (Incoming body = bodies.take()) {
      route(context, request, body);
    }
  }

  private void route(ChannelHandlerContext context, FullHttpRequest request, Incoming body) {
    if (stream().isPresent()) {
      // Nothing can follow a stream on its connection.
      var _ = context.close();
      return;
    }
    Device device = authenticator.admitted().device();
    String route = authenticator.admitted().route();

    boolean keepAlive = HttpUtil.isKeepAlive(request) && !device.isStranger();
    try {
      if (request.decoderResult().isFailure()) {
        throw ErrorCode.INVALID_REQUEST.because("The body of this request is not valid HTTP");
      }
      Route plain = Routes.find(request, route, shared);
      if (plain != null) {
        serve(
            context,
            new Exchange(context.channel(), request, body, device, shared),
            keepAlive,
            plain);
      } else if (route.equals(MEDIA)) {
        upgradeToMedia(context, request);
      } else {
        upgrade(context, request, shared.sockets().doorAt(route, queryOf(request), device));
      }
    } catch (StaylineException refused) {
      respond(context, keepAlive, () -> failedFuture(refused));
    }
  }

  private void serve(ChannelHandlerContext context, Exchange next, boolean keepAlive, Route route) {
    respond(
        context,
        keepAlive,
        () -> {
          exchange = next;
          return next.run(route)
              .whenComplete((_, _) -> {
                if (!context.executor().isShuttingDown()) {
                  context
                      .executor()
                      .execute(() -> exchange = next.equals(exchange) ? null : exchange);
                }
              });
        });
  }

  private void upgrade(
      ChannelHandlerContext context, FullHttpRequest request, Function<Link, Service> door) {
    Channel channel = context.channel();
    Upgrade.accept(channel, request, mayUpgrade(context), shared.limits());
    leave(channel.pipeline());
    WebSocketCarrier.install(channel.pipeline(), shared.limits());
    new Dispatcher(channel, Framing.WEBSOCKET, door, shared.limits(), shared.parsers())
        .install(shared.stopping());
  }

  private Optional<ServerEvents> stream() {
    return exchange == null ? Optional.empty() : exchange.begunStream();
  }

  /** Reading pauses until the response has left, which bounds what a pipelining client queues. */
  private void respond(
      ChannelHandlerContext context,
      boolean keepAlive,
      Supplier<CompletableFuture<FullHttpResponse>> work) {
    context.channel().config().setAutoRead(false);
    CompletableFuture<None> sent = new CompletableFuture<>();
    CompletableFuture<?> earlier = answered;
    answered = sent;
    var _ =
        earlier
            .thenCompose(_ -> work.get())
            .exceptionally(failure -> Responses.problem(Catalogue.failureOf(failure)))
            .thenAccept(response -> {
              // At a stop, its event loop may have gone with it.
              if (!context.channel().isActive()) {
                response.release();
                sent.complete(None.NONE);
                return;
              }
              HttpUtil.setKeepAlive(response, keepAlive);
              context
                  .writeAndFlush(response)
                  .addListener(
                      keepAlive
                          ? ChannelFutureListener.CLOSE_ON_FAILURE
                          : ChannelFutureListener.CLOSE)
                  .addListener(_ -> {
                    sent.complete(None.NONE);
                    context.channel().config().setAutoRead(answered.isDone());
                  });
            });
  }

  /** From here on the relay limits the connection, until it has shown a grant. */
  private void upgradeToMedia(ChannelHandlerContext context, FullHttpRequest request) {
    MediaDoor media = shared.media();
    if (media == null) {
      throw ErrorCode.NO_RELAY.because(
          "The relay runs in a separate process. room.show gives its address");
    }
    if (!mayUpgrade(context)) {
      throw ErrorCode.INVALID_REQUEST.because("This route is a WebSocket, on HTTP/1.1");
    }
    media.upgrade(context.channel(), request, shared.access().amongHosts());
    authenticator.handOver();
    leave(context.pipeline());
  }

  /** Not behind another request, and not on a stream of HTTP/2. */
  private boolean mayUpgrade(ChannelHandlerContext context) {
    return answered.isDone() && !(context.channel().parent() instanceof SocketChannel);
  }

  private void leave(ChannelPipeline pipeline) {
    pipeline.remove(IdleStateHandler.class);
    pipeline.remove(Authenticator.class);
    pipeline.remove(FileRoute.class);
    pipeline.remove(bodies);
    pipeline.remove(this);
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    stream().ifPresent(ServerEvents::writabilityChanged);
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof Dispatcher.Close && stream().isPresent()) {
      stream().get().end();
    } else if (event instanceof Dispatcher.Close) {
      context.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    } else if (event instanceof IdleStateEvent
        && (answered.isDone()
            || !context.channel().isWritable()
            || stream().filter(events -> !events.isOpen()).isPresent())) {
      var _ = context.close();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    fail(context, cause);
  }

  static void fail(ChannelHandlerContext context, Throwable cause) {
    LOG.log(
        cause instanceof IOException
                || cause instanceof Http2Exception
                || cause instanceof Http2FrameStreamException
                || cause instanceof PrematureChannelClosureException
                || cause instanceof DecoderException
            ? Level.DEBUG
            : Level.WARNING,
        "Closing an HTTP connection that failed",
        cause);
    var _ = context.close();
  }
}
