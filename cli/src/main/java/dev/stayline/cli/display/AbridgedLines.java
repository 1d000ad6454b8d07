package dev.stayline.cli.display;

import dev.stayline.protocol.conversation.Output;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;

/**
 * Passes on the first lines of an output as they come, and holds the last few until it is flushed.
 */
final class AbridgedLines {
  private static final int LAST_LINES = 12;
  private static final int LINE_LENGTH = 2000;

  private final Consumer<String> show;
  private final Deque<String> last = new ArrayDeque<>();
  private final StringBuilder unfinishedLine = new StringBuilder();
  private long passed;
  private long leftOut;

  AbridgedLines(Consumer<String> show) {
    this.show = show;
  }

  /** Takes more text, of which lines are shown until {@code firstLines} have been. */
  void add(String text, long firstLines) {
    int end = text.lastIndexOf('\n') + 1;
    if (end > 0 || unfinishedLine.length() > 32 * LINE_LENGTH) {
      take(unfinishedLine + text.substring(0, end), firstLines);
      unfinishedLine.setLength(0);
    }
    unfinishedLine.append(text, end, text.length());
  }

  void endLine(long firstLines) {
    take(unfinishedLine.toString(), firstLines);
    unfinishedLine.setLength(0);
  }

  private void take(String text, long firstLines) {
    Output.lines(text)
        .map(line ->
            firstLines == Long.MAX_VALUE
                ? line
                : Output.abridged(line, LINE_LENGTH).replace('\n', ' '))
        .forEach(line -> {
          if (passed < firstLines && last.isEmpty()) {
            passed++;
            show.accept(line);
          } else {
            last.add(line);
            if (last.size() > LAST_LINES) {
              last.removeFirst();
              leftOut++;
            }
          }
        });
  }

  /** Shows the whole lines that are being held. */
  void flush() {
    if (leftOut > 0) {
      show.accept(
          "… %,d %s left out, which `stayline log --full` shows"
              .formatted(leftOut, leftOut == 1 ? "line" : "lines"));
    }
    last.forEach(show);
    last.clear();
    leftOut = 0;
  }
}
