package dev.stayline.door.link;

import dev.stayline.config.Limit;
import dev.stayline.config.Limits;
import dev.stayline.protocol.wire.Frame;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PongWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.netty.util.ReferenceCountUtil;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Passes on a WebSocket's messages, answers its control frames, and keeps it alive. */
public final class WebSocketCarrier extends ChannelInboundHandlerAdapter {
  private final Limits limits;
  private long lastHeardNanos = System.nanoTime();

  public WebSocketCarrier(Limits limits) {
    this.limits = limits;
  }

  /** Goes first in the pipeline, so that a large message that is slow to arrive counts as life. */
  public ChannelHandler listener() {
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
        case TextWebSocketFrame text ->
            context.fireChannelRead(ByteBufUtil.getBytes(text.content()));
        case PingWebSocketFrame ping when context.channel().isWritable() ->
            context
                .writeAndFlush(new PongWebSocketFrame(ping.content().retain()))
                .addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
        case CloseWebSocketFrame _ ->
            context.fireUserEventTriggered(
                new Dispatcher.Close(WebSocketCloseStatus.NORMAL_CLOSURE));
        case BinaryWebSocketFrame binary ->
            context.fireChannelRead(
                Frame.decode(
                    ByteBufUtil.getBytes(
                        binary.content(),
                        binary.content().readerIndex(),
                        Math.min(binary.content().readableBytes(), Frame.MAX_BYTES + 1))));
        default -> {}
      }
    } finally {
      ReferenceCountUtil.release(frame);
    }
  }
}
