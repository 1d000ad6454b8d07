package dev.stayline.door.link;

import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.wire.Frame;
import dev.stayline.protocol.wire.MalformedException;
import dev.stayline.protocol.wire.StreamDecoder;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Passes on the JSON lines and binary frames of a byte stream. */
public final class StreamCarrier extends SimpleChannelInboundHandler<ByteBuf> {
  private final Limits limits;

  /** Null once the stream has proved malformed, after which nothing more is read from it. */
  private @Nullable StreamDecoder decoder;

  public StreamCarrier(Limits limits) {
    this.limits = limits;
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    MessageGatherer lines = new MessageGatherer(context, limits);
    decoder =
        new StreamDecoder(
            new StreamDecoder.Pieces() {
              @Override
              public void pieceOfLine(byte[] bytes, int start, int end) {
                lines.add(bytes, start, end);
              }

              @Override
              public void endOfLine() {
                lines.endLine();
              }

              @Override
              public void frame(Frame frame) {
                context.fireChannelRead(frame);
              }
            });
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
    try {
      if (decoder != null) {
        decoder.feed(ByteBufUtil.getBytes(bytes), 0, bytes.readableBytes());
      }
    } catch (MalformedException e) {
      decoder = null;
      context.fireExceptionCaught(e);
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      // As after printf: a last line need not have its line feed.
      Optional.ofNullable(decoder).ifPresent(StreamDecoder::finish);
    }
    context.fireUserEventTriggered(event);
  }
}
