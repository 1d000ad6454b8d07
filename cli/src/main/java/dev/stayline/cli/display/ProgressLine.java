package dev.stayline.cli.display;

import dev.stayline.client.Transfers;
import dev.stayline.protocol.text.Excerpt;
import java.io.PrintStream;
import java.util.concurrent.TimeUnit;

/**
 * Shows how far a transfer has come: in place on a terminal, and elsewhere as a line every few
 * seconds.
 */
public final class ProgressLine implements Transfers.Progress, AutoCloseable {
  private final PrintStream out;
  private final String name;
  private final boolean terminal;
  private long startedNanos;
  private long startedAt = -1;
  private long shownNanos;

  public ProgressLine(PrintStream out, String name, boolean terminal) {
    this.out = out;
    this.name = Printable.line(Excerpt.of(name, 30));
    this.terminal = terminal;
  }

  @Override
  public void at(long bytes, long size) {
    long now = System.nanoTime();
    if (startedAt < 0) {
      startedAt = bytes;
      startedNanos = now;
      shownNanos = now;
    }
    if (bytes == size || now - shownNanos > TimeUnit.MILLISECONDS.toNanos(terminal ? 100 : 2000)) {
      shownNanos = now;
      long perSecond =
          (long) (Math.max(0, bytes - startedAt) * 1e9 / Math.max(1, now - startedNanos));
      String line =
          "%s  %3d%%  %s of %s%s"
              .formatted(
                  name,
                  100 * bytes / Math.max(1, size),
                  Amounts.bytes(bytes),
                  Amounts.bytes(size),
                  perSecond == 0 ? "" : ", " + Amounts.bytes(perSecond) + "/s");
      out.print(terminal ? "\r" + line + "\u001b[K" : line + "\n");
    }
  }

  @Override
  public void close() {
    if (terminal && startedAt >= 0) {
      out.println();
    }
  }
}
