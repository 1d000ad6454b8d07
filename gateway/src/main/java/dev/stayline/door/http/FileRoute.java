package dev.stayline.door.http;

import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.util.ReferenceCountUtil;
import java.nio.ByteBuffer;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * {@code /api/v1/file}: GET and PUT of whole files, as calls of the transfer operations. It stands
 * before the aggregator, since these bodies are streamed, and ends its connection with the one
 * request.
 */
final class FileRoute extends ChannelInboundHandlerAdapter {
  static final String PATH = HttpDoor.API + "file";

  private final HttpContext shared;
  private final Authenticator authenticator;
  private final BooleanSupplier earlierAnswered;
  private @Nullable FileExchange exchange;

  FileRoute(HttpContext shared, Authenticator authenticator, BooleanSupplier earlierAnswered) {
    this.shared = shared;
    this.authenticator = authenticator;
    this.earlierAnswered = earlierAnswered;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (exchange == null
        && message instanceof HttpRequest request
        && authenticator.admitted().route().equals(PATH)) {
      exchange =
          new FileExchange(context.channel(), request, authenticator.admitted().device(), shared);
      if (earlierAnswered.getAsBoolean()) {
        exchange.start();
      } else {
        var _ = context.close();
      }
    }
    if (exchange == null) {
      context.fireChannelRead(message);
      return;
    }
    if (message instanceof HttpContent content) {
      exchange.pipe.arrived(ByteBuffer.wrap(ByteBufUtil.getBytes(content.content())));
    }
    if (message instanceof LastHttpContent) {
      exchange.bodyEnded();
    }
    ReferenceCountUtil.release(message);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    if (exchange != null) {
      exchange.pipe.endInput();
    }
    context.fireChannelInactive();
  }

  /**
   * The pipe has its own timeout, and checking a large file takes longer than a connection may
   * idle.
   */
  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (exchange == null || !(event instanceof IdleStateEvent)) {
      context.fireUserEventTriggered(event);
    }
  }
}
