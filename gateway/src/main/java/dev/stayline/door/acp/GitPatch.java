package dev.stayline.door.acp;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Writes the git patch that ACP v2 wants where v1 has an old and a new text. It has one hunk, from
 * the first changed line to the last: that takes linear time, as work on an event loop must.
 */
final class GitPatch {
  private static final int CONTEXT_LINES = 3;

  private GitPatch() {}

  /** Returns nothing if the texts are the same. A file that had no text is new. */
  static Optional<String> between(String path, @Nullable String before, String after) {
    List<String> old = linesOf(requireNonNullElse(before, ""));
    List<String> now = linesOf(after);
    if (old.equals(now)) {
      return Optional.empty();
    }
    int shorter = Math.min(old.size(), now.size());
    int head = 0;
    while (head < shorter && old.get(head).equals(now.get(head))) {
      head++;
    }
    int tail = 0;
    while (tail < shorter - head
        && old.get(old.size() - 1 - tail).equals(now.get(now.size() - 1 - tail))) {
      tail++;
    }
    int start = Math.max(0, head - CONTEXT_LINES);
    int beyond = Math.max(0, tail - CONTEXT_LINES);
    String name = quoted(path);
    StringBuilder patch =
        new StringBuilder(
            "diff --git %s %s\n%s--- %s\n+++ %s\n@@ -%s +%s @@\n"
                .formatted(
                    name,
                    name,
                    before == null ? "new file mode 100644\n" : "",
                    before == null ? "/dev/null" : name,
                    name,
                    range(start, old.size() - beyond),
                    range(start, now.size() - beyond)));
    write(patch, ' ', old.subList(start, head));
    write(patch, '-', old.subList(head, old.size() - tail));
    write(patch, '+', now.subList(head, now.size() - tail));
    write(patch, ' ', old.subList(old.size() - tail, old.size() - beyond));
    return Optional.of(patch.toString());
  }

  /** Each line keeps its line feed, so that a missing last one is a difference. */
  private static List<String> linesOf(String text) {
    return text.isEmpty() ? List.of() : List.of(text.split("(?<=\n)"));
  }

  private static String range(int start, int end) {
    return (start == end ? start : start + 1) + "," + (end - start);
  }

  private static void write(StringBuilder patch, char mark, List<String> lines) {
    lines.forEach(line ->
        patch
            .append(mark)
            .append(line)
            .append(line.endsWith("\n") ? "" : "\n\\ No newline at end of file\n"));
  }

  private static String quoted(String path) {
    String escaped =
        path.chars()
            .mapToObj(c ->
                c == '"' || c == '\\'
                    ? "\\" + (char) c
                    : c < ' ' || c == 0x7f ? "\\%03o".formatted(c) : String.valueOf((char) c))
            .collect(joining());
    return escaped.equals(path) ? path : '"' + escaped + '"';
  }
}
