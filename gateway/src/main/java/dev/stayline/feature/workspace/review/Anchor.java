package dev.stayline.feature.workspace.review;

import dev.stayline.protocol.operation.ReviewOperations;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The lines that a comment is on, and those around them, by which it is found after an edit. A
 * stored format.
 *
 * @param repeated whether the file had the same code in another place too
 */
record Anchor(List<String> above, List<String> code, List<String> below, boolean repeated) {
  private static final int CONTEXT_LINES = 3;

  /**
   * Lines from {@code first} to {@code last}, counted from 1, and whether they are as they were.
   */
  record Place(int first, int last, boolean intact) {}

  static Anchor around(List<String> file, int first, int last) {
    Anchor bare = of(file.subList(first - 1, last));
    return new Anchor(
        List.copyOf(file.subList(Math.max(0, first - 1 - CONTEXT_LINES), first - 1)),
        bare.code(),
        List.copyOf(file.subList(last, Math.min(file.size(), last + CONTEXT_LINES))),
        starts(file).filter(start -> bare.holds(file, start)).count() > 1);
  }

  /** For code whose surroundings are not known. */
  static Anchor of(List<String> code) {
    return new Anchor(List.of(), List.copyOf(code), List.of(), false);
  }

  /** Finds the place that looks most like it and, among equals, the nearest to where it was. */
  Place findIn(List<String> file, int was) {
    Comparator<Integer> nearest = Comparator.comparingInt(start -> -Math.abs(start + 1 - was));
    ToIntFunction<Integer> context =
        start -> matchesAbove(file, start) + matchesBelow(file, start + code.size());
    Optional<Integer> same =
        starts(file)
            .filter(start -> holds(file, start))
            .max(Comparator.comparingInt(context).thenComparing(nearest));
    Optional<Integer> after =
        starts(file)
            .filter(start -> matchesAbove(file, start) > 0)
            .max(
                Comparator.<Integer>comparingInt(start -> matchesAbove(file, start))
                    .thenComparing(nearest));
    Optional<Integer> before =
        starts(file)
            .filter(end -> matchesBelow(file, end) > 0)
            .max(
                Comparator.<Integer>comparingInt(end -> matchesBelow(file, end))
                    .thenComparing(nearest));
    // With none of its neighbours, it is one of the others.
    boolean elsewhere =
        same.isPresent()
            && context.applyAsInt(same.get()) == 0
            && (after.isPresent() || before.isPresent())
            && repeated;
    if (same.isPresent() && !elsewhere) {
      return new Place(same.get() + 1, same.get() + code.size(), true);
    }
    int start = after.or(() -> before.map(end -> Math.max(0, end - code.size()))).orElse(was - 1);
    int end =
        before
            .filter(line -> line >= start && line - start <= ReviewOperations.MAX_LINES)
            .orElse(start + code.size());
    int lines = Math.max(1, file.size());
    return new Place(Math.min(start + 1, lines), Math.min(Math.max(end, start + 1), lines), false);
  }

  private static Stream<Integer> starts(List<String> file) {
    return IntStream.rangeClosed(0, file.size()).boxed();
  }

  private boolean holds(List<String> file, int start) {
    return IntStream.range(0, code.size()).allMatch(i -> isAt(file, start + i, code.get(i)));
  }

  private int matchesAbove(List<String> file, int start) {
    return weightOf(
        IntStream.range(0, above.size()).mapToObj(i -> above.get(above.size() - 1 - i)).toList(),
        i -> start - 1 - i,
        file);
  }

  private int matchesBelow(List<String> file, int end) {
    return weightOf(below, i -> end + i, file);
  }

  /**
   * Counts the characters of the lines that match in a row. Blanks and lone brackets say nothing.
   */
  private static int weightOf(List<String> lines, IntUnaryOperator index, List<String> file) {
    return IntStream.range(0, lines.size())
        .takeWhile(i -> isAt(file, index.applyAsInt(i), lines.get(i)))
        .map(i -> Math.max(0, lines.get(i).strip().length() - 2))
        .sum();
  }

  /** Code that has only been indented is the same code. */
  private static boolean isAt(List<String> file, int index, String line) {
    return index >= 0 && index < file.size() && file.get(index).strip().equals(line.strip());
  }
}
