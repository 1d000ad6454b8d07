package dev.stayline.ground.git.snapshot;

import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * Tells a session's lines from other people's in a file that both have changed. Unlike a merge it
 * cannot conflict, since each line has one author.
 */
final class LineAuthors {
  /** Lines, counted from zero and without {@code end}. */
  record Range(int start, int end) {}

  /** Lines of one text, and those that take their place in the next. */
  record Hunk(Range removed, Range added) {}

  private LineAuthors() {}

  /**
   * Returns the text that differs from {@code edited} only by what is left of the session's work.
   *
   * @param work the hunks from {@code base} to the text that the session left
   * @param edits from that text to {@code edited}
   * @param all from {@code base} to {@code edited}
   */
  static String baseWithEdits(
      String base, String edited, List<Hunk> work, List<Hunk> edits, List<Hunk> all) {
    BitSet removedByWork = new BitSet();
    BitSet addedByWork = new BitSet();
    for (Hunk hunk : work) {
      removedByWork.set(hunk.removed().start(), hunk.removed().end());
      addedByWork.set(hunk.added().start(), hunk.added().end());
    }
    BitSet stillOfWork = follow(addedByWork, edits);

    String[] old = base.split("(?<=\n)", -1);
    String[] now = edited.split("(?<=\n)", -1);
    StringBuilder text = new StringBuilder();
    int next = 0;
    for (Hunk hunk : all) {
      append(text, now, new Range(next, hunk.added().start()), _ -> true);
      append(text, old, hunk.removed(), removedByWork::get);
      append(text, now, hunk.added(), line -> !stillOfWork.get(line));
      next = hunk.added().end();
    }
    append(text, now, new Range(next, now.length), _ -> true);
    return text.toString();
  }

  /** Returns where some lines are after edits. Those that the edits removed are nowhere. */
  private static BitSet follow(BitSet lines, List<Hunk> edits) {
    BitSet moved = new BitSet();
    int passed = 0;
    int shift = 0;
    for (int line = lines.nextSetBit(0); line >= 0; line = lines.nextSetBit(line + 1)) {
      while (passed < edits.size() && edits.get(passed).removed().end() <= line) {
        Hunk hunk = edits.get(passed++);
        shift = hunk.added().end() - hunk.removed().end();
      }
      if (passed == edits.size() || line < edits.get(passed).removed().start()) {
        moved.set(line + shift);
      }
    }
    return moved;
  }

  private static void append(StringBuilder text, String[] lines, Range range, IntPredicate wanted) {
    for (int line = range.start(); line < range.end(); line++) {
      if (wanted.test(line) && !lines[line].isEmpty()) {
        // A last line with no line end may no longer be the last.
        if (!text.isEmpty() && text.charAt(text.length() - 1) != '\n') {
          text.append('\n');
        }
        text.append(lines[line]);
      }
    }
  }
}
