package dev.stayline.process;

import dev.stayline.protocol.json.ByteScan;
import java.io.IOException;

/**
 * Cuts a spool's output into lines. It holds no partial line in memory: it looks ahead for the line
 * feed, and then reads the line whole or skips it.
 */
public final class OutputReader {
  private static final int CHUNK_BYTES = 256 * 1024;

  /** Receives lines, without their line feeds. */
  public interface Lines {
    void line(byte[] bytes, int start, int end);

    void skipped(long length);
  }

  private final Spool spool;
  private final int maxLineBytes;
  private long offset;

  /** There is no line feed between {@link #offset} and here. */
  private long scanned;

  public OutputReader(Spool spool, long offset, int maxLineBytes) {
    this.spool = spool;
    this.offset = offset;
    this.scanned = offset;
    this.maxLineBytes = maxLineBytes;
  }

  /** Returns where the first line that has not been handed on begins. */
  public long offset() {
    return offset;
  }

  /**
   * Returns how far the output is of no more use, once all lines before {@code committed} are
   * stored.
   */
  public long spentUpTo(long committed) {
    // A line that is too long already may never end, and all that is wanted of it is its length.
    return committed == offset && scanned - offset > maxLineBytes ? scanned : committed;
  }

  /** Hands on the lines that end in the next chunk. Returns false if nothing more was there. */
  public boolean advance(Lines lines) throws IOException {
    long available = spool.outputSize() - scanned;
    if (available <= 0) {
      return false;
    }
    byte[] chunk = spool.readOutput(scanned, (int) Math.min(available, CHUNK_BYTES));
    for (int i = ByteScan.indexOf('\n', chunk, 0, chunk.length);
        i >= 0;
        i = ByteScan.indexOf('\n', chunk, i + 1, chunk.length)) {
      if (offset >= scanned && scanned + i - offset <= maxLineBytes) {
        lines.line(chunk, (int) (offset - scanned), i);
      } else {
        readLine(scanned + i, lines);
      }
      offset = scanned + i + 1;
    }
    scanned += chunk.length;
    return true;
  }

  /** Hands on a last line that lacks its line feed. For a process that has ended. */
  public void finish(Lines lines) throws IOException {
    if (scanned > offset) {
      readLine(scanned, lines);
      offset = scanned;
    }
  }

  private void readLine(long end, Lines lines) throws IOException {
    if (end - offset > maxLineBytes) {
      lines.skipped(end - offset);
    } else {
      byte[] line = spool.readOutput(offset, (int) (end - offset));
      lines.line(line, 0, line.length);
    }
  }
}
