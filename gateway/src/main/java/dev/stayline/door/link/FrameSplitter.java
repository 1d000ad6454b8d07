package dev.stayline.door.link;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * Rewrites each long WebSocket frame as a run of short fragments (RFC 6455, 5.4) on its way to
 * Netty's decoder, which would gather a whole frame where no budget counts it. It changes only
 * heads, and leaves every check to that decoder.
 */
final class FrameSplitter extends ByteToMessageDecoder {
  /** A multiple of four, so that the frame's mask fits each fragment. */
  private static final int FRAGMENT_BYTES = 32 * 1024;

  private static final int FINAL = 0x80;
  private static final int CONTROL = 0x08;
  private static final int BINARY = 0x02;
  private static final int MASKED = 0x80;
  private static final int TWO_BYTE_LENGTH = 126;
  private static final int EIGHT_BYTE_LENGTH = 127;

  private final LongConsumer onLongText;

  /** What is left of the payload whose head has been passed on. */
  private long toPass;

  // What is left of a long frame after that, with the first byte and the mask for its next head.
  private long toSplit;
  private int flags;
  private int mask;

  /** Tells the length of each long frame that does not start a binary message. */
  FrameSplitter(LongConsumer onLongText) {
    this.onLongText = onLongText;
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
    if (toPass == 0 && toSplit > 0) {
      out.add(nextHead());
    }
    if (toPass == 0) {
      readHead(in, out);
    } else {
      int count = (int) Math.min(toPass, in.readableBytes());
      toPass -= count;
      out.add(in.readRetainedSlice(count));
    }
  }

  private void readHead(ByteBuf in, List<Object> out) {
    if (in.readableBytes() < 2) {
      return;
    }
    int at = in.readerIndex();
    int first = in.getUnsignedByte(at);
    boolean masked = (in.getByte(at + 1) & MASKED) != 0;
    int code = in.getUnsignedByte(at + 1) & ~MASKED;
    int lengthBytes = code == EIGHT_BYTE_LENGTH ? 8 : code == TWO_BYTE_LENGTH ? 2 : 0;
    int headBytes = 2 + lengthBytes + (masked ? 4 : 0);
    if (in.readableBytes() < headBytes) {
      return;
    }
    long length =
        lengthBytes == 8
            ? in.getLong(at + 2)
            : lengthBytes == 2 ? in.getUnsignedShort(at + 2) : code;
    if (length <= 0xffff || !masked || (first & CONTROL) != 0) {
      toPass = Math.max(length, 0);
      out.add(in.readRetainedSlice(headBytes));
      return;
    }
    toSplit = length;
    flags = first;
    mask = in.getInt(at + headBytes - 4);
    in.skipBytes(headBytes);
    if ((first & BINARY) == 0) {
      onLongText.accept(length);
    }
  }

  private ByteBuf nextHead() {
    toPass = Math.min(toSplit, FRAGMENT_BYTES);
    toSplit -= toPass;
    ByteBuf head = Unpooled.buffer(8).writeByte(toSplit == 0 ? flags : flags & ~FINAL);
    flags &= FINAL; // The rest are continuations.
    if (toPass < TWO_BYTE_LENGTH) {
      head.writeByte(MASKED | (int) toPass);
    } else {
      head.writeByte(MASKED | TWO_BYTE_LENGTH).writeShort((int) toPass);
    }
    return head.writeInt(mask);
  }
}
