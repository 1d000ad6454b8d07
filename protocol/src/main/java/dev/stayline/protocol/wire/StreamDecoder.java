package dev.stayline.protocol.wire;

import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Cuts a byte stream into JSON lines and binary frames. A frame is a zero byte, which no JSON
 * starts with, then its length in four bytes, then itself. However the input is split, the same
 * messages come out. Not thread-safe, and not to be used again once it has thrown.
 */
public final class StreamDecoder {
  private static final int PREFIX_BYTES = 5;

  /** A long line is gathered in blocks, so that refusing it costs no more memory than the limit. */
  private static final int BLOCK_BYTES = 256 * 1024;

  /** Takes whole messages. Blank lines are dropped. */
  public interface Messages {
    void json(byte[] line);

    void frame(Frame frame);
  }

  private final int maxLineBytes;
  private final Messages messages;
  private final List<byte[]> blocks = new ArrayList<>();
  private ByteSink partial = new ByteSink(0);
  private int gathered;
  private boolean inFrame;

  public StreamDecoder(int maxLineBytes, Messages messages) {
    this.maxLineBytes = maxLineBytes;
    this.messages = messages;
  }

  /** Returns a frame as it goes on a stream. */
  public static byte[] prefixed(byte[] frame) {
    return ByteBuffer.allocate(PREFIX_BYTES + frame.length)
        .put((byte) 0)
        .putInt(frame.length)
        .put(frame)
        .array();
  }

  /** Takes the next bytes, or throws {@link MalformedException}. */
  public void feed(byte[] bytes, int start, int end) {
    for (int at = start; at < end; ) {
      if (gathered == 0) {
        inFrame = bytes[at] == 0;
      }
      at = inFrame ? feedFrame(bytes, at, end) : feedLine(bytes, at, end);
    }
  }

  /** Takes the end of the stream, which also ends a last line. Half a frame is dropped. */
  public void finish() {
    if (gathered > 0 && !inFrame) {
      feed(new byte[] {'\n'}, 0, 1);
    }
  }

  private int feedLine(byte[] bytes, int start, int end) {
    int lineFeed = ByteScan.indexOf('\n', bytes, start, end);
    int stop = lineFeed < 0 ? end : lineFeed;
    if (stop - start > maxLineBytes - gathered) {
      throw new MalformedException(MalformedException.Category.MESSAGE_TOO_LARGE);
    }
    gather(bytes, start, stop);
    if (lineFeed < 0) {
      if (partial.size() >= BLOCK_BYTES) {
        blocks.add(partial.toArray());
        partial.clear();
      }
      return end;
    }
    byte[] line = take(0);
    if (line.length > 1 || (line.length == 1 && line[0] != '\r')) {
      messages.json(line);
    }
    return lineFeed + 1;
  }

  private int feedFrame(byte[] bytes, int start, int end) {
    int stop = start + Math.min(end - start, wanted() - gathered);
    gather(bytes, start, stop);
    if (gathered == wanted()) {
      messages.frame(Frame.decode(take(PREFIX_BYTES)));
    }
    return stop;
  }

  /**
   * Returns how much of a frame must be gathered: its prefix, and once that is known, all of it.
   */
  private int wanted() {
    if (gathered < PREFIX_BYTES) {
      return PREFIX_BYTES;
    }
    int length = ByteBuffer.wrap(partial.array()).getInt(1);
    if (length < 0 || length > Frame.MAX_BYTES) {
      throw new MalformedException(MalformedException.Category.FRAME_TOO_LARGE);
    }
    return PREFIX_BYTES + length;
  }

  private void gather(byte[] bytes, int start, int end) {
    partial.add(bytes, start, end);
    gathered += end - start;
  }

  private byte[] take(int skip) {
    ByteBuffer whole = ByteBuffer.allocate(gathered - skip);
    blocks.forEach(whole::put);
    whole.put(partial.array(), skip, partial.size() - skip);
    blocks.clear();
    partial = new ByteSink(0);
    gathered = 0;
    return whole.array();
  }
}
