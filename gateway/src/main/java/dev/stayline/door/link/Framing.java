package dev.stayline.door.link;

import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.wire.Frame;
import dev.stayline.protocol.wire.StreamDecoder;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;

/** How a carrier marks off JSON messages. Framing them here lets many go out as one write. */
public enum Framing {
  /** Unmasked text frames (RFC 6455, 5.2), which are the same bytes for every client. */
  WEBSOCKET,
  LINES,
  /** Server-sent events. */
  EVENT_STREAM;

  private static final int FINAL_TEXT_FRAME = 0x81;

  public void frame(byte[] message, int length, ByteSink out) {
    if (this != WEBSOCKET) {
      boolean event = this == EVENT_STREAM;
      out.add(event ? "data: " : "").add(message, 0, length).add(event ? "\n\n" : "\n");
      return;
    }
    int lengthBytes = length < 126 ? 0 : length <= 0xffff ? 2 : 8;
    out.addByte(FINAL_TEXT_FRAME).addByte(lengthBytes == 0 ? length : lengthBytes == 2 ? 126 : 127);
    for (int i = lengthBytes - 1; i >= 0; i--) {
      out.addByte((int) ((long) length >>> (8 * i)));
    }
    out.add(message, 0, length);
  }

  Object wrap(Frame frame) {
    return this == WEBSOCKET
        ? new BinaryWebSocketFrame(Unpooled.wrappedBuffer(frame.encode()))
        : Unpooled.wrappedBuffer(StreamDecoder.prefixed(frame.encode()));
  }

  /** Returns the last thing to write, which on a stream says why unless all is well. */
  Object closingMessage(WebSocketCloseStatus status) {
    if (this == WEBSOCKET) {
      return new CloseWebSocketFrame(status);
    }
    if (status.equals(WebSocketCloseStatus.NORMAL_CLOSURE)) {
      return Unpooled.EMPTY_BUFFER;
    }
    byte[] message =
        RpcMessage.notification(
            ConnectionOperations.CLOSING,
            Json.object().put("code", status.code()).put("reason", status.reasonText()));
    return Unpooled.wrappedBuffer(frame(message, message.length).toArray());
  }

  public ByteSink frame(byte[] message, int length) {
    ByteSink out = new ByteSink(length + 10);
    frame(message, length, out);
    return out;
  }
}
