package dev.stayline.cli.records;

import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** Splits a stream at line feeds, and changes no byte. */
final class ExactLines {
  static final int MAX_LINE_BYTES = 1 << 30;

  private final InputStream in;
  private final byte[] buffer = new byte[64 * 1024];
  private int start;
  private int end;
  boolean endedWithLineFeed = true;

  ExactLines(InputStream in) {
    this.in = in;
  }

  byte @Nullable [] next() throws IOException {
    ByteSink line = new ByteSink(256);
    while (line.size() < MAX_LINE_BYTES) {
      int feed = ByteScan.indexOf('\n', buffer, start, end);
      line.add(buffer, start, feed < 0 ? end : feed);
      if (feed >= 0) {
        start = feed + 1;
        return line.toArray();
      }
      start = 0;
      end = Math.max(0, in.read(buffer));
      if (end == 0) {
        endedWithLineFeed &= line.size() == 0;
        return line.size() == 0 ? null : line.toArray();
      }
    }
    throw new IOException("This file has a line of over 1 GiB, which no transcript has");
  }
}
