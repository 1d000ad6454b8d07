package dev.stayline.protocol.wire;

import dev.stayline.protocol.json.ByteSink;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Puts lines together from their pieces, up to a limit. */
final class WholeLines implements StreamDecoder.Pieces {
  /** A long line is gathered in blocks, so that refusing it costs no more memory than the limit. */
  private static final int BLOCK_BYTES = 256 * 1024;

  private final int maxLineBytes;
  private final StreamDecoder.Messages messages;
  private final List<byte[]> blocks = new ArrayList<>();
  private ByteSink partial = new ByteSink(0);
  private int gathered;

  WholeLines(int maxLineBytes, StreamDecoder.Messages messages) {
    this.maxLineBytes = maxLineBytes;
    this.messages = messages;
  }

  @Override
  public void pieceOfLine(byte[] bytes, int start, int end) {
    if (end - start > maxLineBytes - gathered) {
      throw new MalformedException(MalformedException.Category.MESSAGE_TOO_LARGE);
    }
    if (partial.size() >= BLOCK_BYTES) {
      blocks.add(partial.toArray());
      partial.clear();
    }
    partial.add(bytes, start, end);
    gathered += end - start;
  }

  @Override
  public void endOfLine() {
    ByteBuffer whole = ByteBuffer.allocate(gathered);
    blocks.forEach(whole::put);
    byte[] line = whole.put(partial.array(), 0, partial.size()).array();
    blocks.clear();
    partial = new ByteSink(0);
    gathered = 0;
    if (line.length > 1 || (line.length == 1 && line[0] != '\r')) {
      messages.json(line);
    }
  }

  @Override
  public void frame(Frame frame) {
    messages.frame(frame);
  }
}
