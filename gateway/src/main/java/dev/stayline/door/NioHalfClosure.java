package dev.stayline.door;

import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;

/**
 * Keeps a Unix socket on the NIO transport open after its input has ended. Netty 4.2 accepts {@code
 * ALLOW_HALF_CLOSURE} there, but honours it only for TCP, and closes as soon as a read reports the
 * end. So this hides that report from Netty, stops reading, and announces the end itself.
 */
final class NioHalfClosure extends ChannelDuplexHandler {
  private boolean inputEnded;
  private boolean announced;

  private NioHalfClosure() {}

  static void install(Channel channel) {
    NioHalfClosure handler = new NioHalfClosure();
    channel.config().setRecvByteBufAllocator(handler.new Reads());
    channel.pipeline().addFirst(handler);
  }

  private final class Reads extends AdaptiveRecvByteBufAllocator {
    @Override
    @SuppressWarnings("deprecation") // It is the type that Netty asks for.
    public RecvByteBufAllocator.Handle newHandle() {
      return new RecvByteBufAllocator.DelegatingHandle(super.newHandle()) {
        @Override
        public void lastBytesRead(int bytes) {
          inputEnded |= bytes < 0;
          super.lastBytesRead(Math.max(bytes, 0));
        }
      };
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    context.fireChannelReadComplete();
    if (inputEnded && !announced) {
      announced = true;
      context.channel().config().setAutoRead(false);
      context.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
    }
  }

  /** A socket whose input has ended is always readable, so reading on would spin. */
  @Override
  public void read(ChannelHandlerContext context) {
    if (!inputEnded) {
      context.read();
    }
  }
}
