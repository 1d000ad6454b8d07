package dev.stayline.door.http;

import dev.stayline.door.link.Dispatcher;
import dev.stayline.door.link.Incoming;
import dev.stayline.door.link.Link;
import dev.stayline.ground.config.Limits;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;

/**
 * Moves each request's body into an {@link Incoming} as it arrives, so that the aggregator behind
 * it joins only heads and empty contents.
 */
final class BodyGatherer extends ChannelInboundHandlerAdapter {
  /** Closing on a body that is still arriving would reset the connection, and hide the answer. */
  private static final long LINGER_MILLIS = 5000;

  private final Limits limits;
  private Incoming body;
  private @Nullable ChannelFuture refused;

  BodyGatherer(Limits limits) {
    this.limits = limits;
    body = new Incoming(limits);
  }

  /** Hands over the body of the request that is passing through the pipeline now. */
  Incoming take() {
    Incoming whole = body.end();
    body = new Incoming(limits);
    return whole;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (refused == null && message instanceof HttpContent content) {
      byte[] bytes = ByteBufUtil.getBytes(content.content());
      content.content().skipBytes(bytes.length);
      body.add(bytes, 0, bytes.length);
      if (body.isTooLarge()) {
        refused = refuse(context);
      }
    }
    if (refused == null) {
      context.fireChannelRead(message);
      return;
    }
    if (message instanceof LastHttpContent) {
      refused.addListener(ChannelFutureListener.CLOSE);
    }
    ReferenceCountUtil.release(message);
  }

  private ChannelFuture refuse(ChannelHandlerContext context) {
    FullHttpResponse refusal = Responses.problem(Dispatcher.tooLarge(limits));
    HttpUtil.setKeepAlive(refusal, false);
    var _ = Link.closeAfter(context.channel(), LINGER_MILLIS);
    return context.writeAndFlush(refusal);
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    body.close();
  }
}
