package dev.stayline.cli.bridge;

import dev.stayline.door.link.Incoming;
import dev.stayline.door.link.Parsed;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.operation.None;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/** Messages on a pair of streams, one a line. */
final class MessageLines {
  /** Only this process's heap bounds a line here. The gateway has a limit of its own. */
  private static final Limits LIMITS = Limits.STANDARD.with(Limit.CLIENT_MESSAGE, Long.MAX_VALUE);

  private static final int BUFFER_BYTES = 64 * 1024;

  private final InputStream in;
  private final OutputStream out;
  private final CompletableFuture<None> broken = new CompletableFuture<>();

  MessageLines(InputStream in, OutputStream out) {
    this.in = in;
    this.out = new BufferedOutputStream(out, BUFFER_BYTES);
  }

  /** Hands over each line that is not blank, until the input ends or the output has no reader. */
  void read(BiConsumer<Parsed, Incoming> each) throws IOException {
    byte[] buffer = new byte[BUFFER_BYTES];
    Incoming line = new Incoming(LIMITS);
    for (int count; !broken.isDone() && (count = in.read(buffer)) >= 0; ) {
      int start = 0;
      for (int end; (end = ByteScan.indexOf('\n', buffer, start, count)) >= 0; start = end + 1) {
        line.add(buffer, start, end);
        handOver(line, each);
        line = new Incoming(LIMITS);
      }
      line.add(buffer, start, count);
    }
    handOver(line, each);
  }

  private void handOver(Incoming line, BiConsumer<Parsed, Incoming> each) {
    try (line) {
      if (!line.end().isBlank() && !broken.isDone()) {
        each.accept(line.parse(Runnable::run).join(), line);
      }
    }
  }

  /** Blocks while the reader is behind. */
  synchronized void write(byte[] message) {
    try {
      out.write(message);
      out.write('\n');
    } catch (IOException e) {
      broken.complete(None.NONE);
    }
  }

  synchronized void flush() {
    try {
      out.flush();
    } catch (IOException e) {
      broken.complete(None.NONE);
    }
  }
}
