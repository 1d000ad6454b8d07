package dev.stayline.door.link;

import dev.stayline.protocol.json.ByteSink;

/** How a carrier marks off JSON messages. Framing them here lets many go out as one write. */
public enum Framing {
  /** Unmasked text frames (RFC 6455, 5.2), which are the same bytes for every client. */
  WEBSOCKET,
  LINES;

  private static final int FINAL_TEXT_FRAME = 0x81;

  public void frame(byte[] message, int length, ByteSink out) {
    if (this == LINES) {
      out.add(message, 0, length).addByte('\n');
      return;
    }
    int lengthBytes = length < 126 ? 0 : length <= 0xffff ? 2 : 8;
    out.addByte(FINAL_TEXT_FRAME).addByte(lengthBytes == 0 ? length : lengthBytes == 2 ? 126 : 127);
    for (int i = lengthBytes - 1; i >= 0; i--) {
      out.addByte((int) ((long) length >>> (8 * i)));
    }
    out.add(message, 0, length);
  }

  public ByteSink frame(byte[] message, int length) {
    ByteSink out = new ByteSink(length + 10);
    frame(message, length, out);
    return out;
  }
}
