package dev.stayline.protocol.wire;

import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Cuts a byte stream into JSON lines and binary frames. A frame is a zero byte, which no JSON
 * starts with, then its length in four bytes, then itself. However the input is split, the same
 * messages come out. Not thread-safe, and not to be used again once it has thrown.
 */
public final class StreamDecoder {
  private static final int PREFIX_BYTES = 5;

  /** Takes each line in pieces as they come, blank ones too, and whole frames. */
  public interface Pieces {
    /** The bytes are only lent. */
    void pieceOfLine(byte[] bytes, int start, int end);

    void endOfLine();

    void frame(Frame frame);
  }

  private final Pieces pieces;

  /** The frame that is arriving, with its prefix. */
  private ByteSink frame = new ByteSink(0);

  private boolean inLine;

  public StreamDecoder(Pieces pieces) {
    this.pieces = pieces;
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
      boolean inFrame = frame.size() > 0 || (!inLine && bytes[at] == 0);
      at = inFrame ? feedFrame(bytes, at, end) : feedLine(bytes, at, end);
    }
  }

  /** Takes the end of the stream, which also ends a last line. Half a frame is dropped. */
  public void finish() {
    if (inLine) {
      feed(new byte[] {'\n'}, 0, 1);
    }
  }

  private int feedLine(byte[] bytes, int start, int end) {
    int lineFeed = ByteScan.indexOf('\n', bytes, start, end);
    inLine = lineFeed < 0;
    pieces.pieceOfLine(bytes, start, inLine ? end : lineFeed);
    if (inLine) {
      return end;
    }
    pieces.endOfLine();
    return lineFeed + 1;
  }

  private int feedFrame(byte[] bytes, int start, int end) {
    int stop = start + Math.min(end - start, wanted() - frame.size());
    frame.add(bytes, start, stop);
    if (frame.size() == wanted()) {
      byte[] whole = Arrays.copyOfRange(frame.array(), PREFIX_BYTES, frame.size());
      frame = new ByteSink(0);
      pieces.frame(Frame.decode(whole));
    }
    return stop;
  }

  /**
   * Returns how much of a frame must be gathered: its prefix, and once that is known, all of it.
   */
  private int wanted() {
    if (frame.size() < PREFIX_BYTES) {
      return PREFIX_BYTES;
    }
    int length = ByteBuffer.wrap(frame.array()).getInt(1);
    if (length < 0 || length > Frame.MAX_BYTES) {
      throw new MalformedException("frame-too-large");
    }
    return PREFIX_BYTES + length;
  }
}
