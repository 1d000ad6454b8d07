package dev.stayline.door.link;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.wire.Frame;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.ContinuationWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PongWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketFrameDecoder;
import io.netty.util.ReferenceCountUtil;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Passes on a WebSocket's messages, answers its control frames, and keeps it alive. */
public final class WebSocketCarrier extends ChannelInboundHandlerAdapter {
  private final Limits limits;
  private long lastHeardNanos = System.nanoTime();

  private @Nullable MessageGatherer text;

  /** The binary message that is arriving, if one is. */
  private @Nullable ByteSink binary;

  private WebSocketCarrier(Limits limits) {
    this.limits = limits;
  }

  /** Adds a carrier to a pipeline whose handshake has been answered. */
  public static void install(ChannelPipeline pipeline, Limits limits) {
    WebSocketCarrier carrier = new WebSocketCarrier(limits);
    pipeline.addFirst(carrier.listener());
    pipeline.addBefore(
        pipeline.context(WebSocketFrameDecoder.class).name(),
        null,
        new FrameSplitter(carrier::expect));
    pipeline.addLast(carrier);
  }

  private void expect(long bytes) {
    if (binary == null) {
      requireNonNull(text).expect(bytes);
    }
  }

  /** Goes first in the pipeline, so that a large message that is slow to arrive counts as life. */
  private ChannelHandler listener() {
    return new ChannelInboundHandlerAdapter() {
      @Override
      public void channelRead(ChannelHandlerContext context, Object bytes) {
        lastHeardNanos = System.nanoTime();
        context.fireChannelRead(bytes);
      }
    };
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    text = new MessageGatherer(context, limits);
    long every = limits.millis(Limit.HEARTBEAT_EVERY);
    Future<?> heartbeat =
        context
            .executor()
            .scheduleWithFixedDelay(() -> beat(context), every, every, TimeUnit.MILLISECONDS);
    context.channel().closeFuture().addListener(_ -> heartbeat.cancel(false));
  }

  private void beat(ChannelHandlerContext context) {
    if (!context.channel().config().isAutoRead() && context.channel().isWritable()) {
      lastHeardNanos = System.nanoTime(); // It is we who are not listening.
    }
    if (System.nanoTime() - lastHeardNanos
        >= TimeUnit.MILLISECONDS.toNanos(limits.millis(Limit.DROP_SILENT_AFTER))) {
      context.fireUserEventTriggered(
          new Dispatcher.Close(new WebSocketCloseStatus(1001, "no-heartbeat")));
    } else {
      context
          .writeAndFlush(new PingWebSocketFrame())
          .addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    // A peer that works through a backlog is alive, though our ping is still behind it.
    if (context.channel().isWritable()) {
      lastHeardNanos = System.nanoTime();
    }
    context.fireChannelWritabilityChanged();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object frame) {
    try {
      switch (frame) {
        case TextWebSocketFrame first -> takeText(first);
        case BinaryWebSocketFrame first -> takeBinary(context, first, new ByteSink(0));
        case ContinuationWebSocketFrame next when binary != null ->
            takeBinary(context, next, binary);
        case ContinuationWebSocketFrame next -> takeText(next);
        case PingWebSocketFrame ping when context.channel().isWritable() ->
            context
                .writeAndFlush(new PongWebSocketFrame(ping.content().retain()))
                .addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
        case CloseWebSocketFrame _ ->
            context.fireUserEventTriggered(
                new Dispatcher.Close(WebSocketCloseStatus.NORMAL_CLOSURE));

        default -> {}
      }
    } finally {
      ReferenceCountUtil.release(frame);
    }
  }

  private void takeText(WebSocketFrame fragment) {
    byte[] bytes = ByteBufUtil.getBytes(fragment.content());
    requireNonNull(text).add(bytes, 0, bytes.length);
    if (fragment.isFinalFragment()) {
      text.end();
    }
  }

  private void takeBinary(ChannelHandlerContext context, WebSocketFrame fragment, ByteSink sink) {
    binary = fragment.isFinalFragment() ? null : sink;
    if (sink.size() > Frame.MAX_BYTES) {
      return; // It has been refused, and the connection is closing.
    }
    sink.add(ByteBufUtil.getBytes(fragment.content()));
    if (fragment.isFinalFragment() || sink.size() > Frame.MAX_BYTES) {
      context.fireChannelRead(Frame.decode(sink.toArray()));
    }
  }
}
