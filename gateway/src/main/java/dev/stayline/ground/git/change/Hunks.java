package dev.stayline.ground.git.change;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Raw patches, which have one character for each byte and so apply exactly. Every method blocks.
 */
final class Hunks {
  private static final Pattern HUNK_START = Pattern.compile("(?<=\n)(?=@@ -)");

  private static final Pattern HEADER =
      Pattern.compile("@@ -(\\d+)(?:,(\\d+))? \\+(\\d+)(?:,(\\d+))? @@");

  private Hunks() {}

  /** Its hunks are those that {@code Patches} shows. */
  static String patch(Snapshots snapshots, String from, String to, List<String> paths)
      throws IOException, InterruptedException {
    Git.Output output =
        snapshots
            .objects()
            .git()
            .run(
                List.of(
                    "diff-tree",
                    "-r",
                    "--patch",
                    "--no-renames",
                    "--no-ext-diff",
                    "--no-textconv",
                    from,
                    to),
                snapshots.repository().pathspecs(paths))
            .orFail();
    if (output.cut()) {
      throw ErrorCode.TOO_LARGE.because("The change is too large to be taken apart");
    }
    return new String(output.bytes(), ISO_8859_1);
  }

  /**
   * Returns one file's patch with only these hunks, and no change of mode. With {@code back}, it is
   * for {@code --reverse}.
   */
  static String chosen(String patch, List<Integer> numbers, boolean back, String path) {
    String[] parts = HUNK_START.split(patch, -1);
    if (numbers.stream().anyMatch(number -> number < 1 || number >= parts.length)) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'%s' has %d hunks, which are counted from 1", path, parts.length - 1);
    }
    StringBuilder some =
        new StringBuilder(parts[0].replaceAll("(?m)^(old mode|new mode|index) .*\n", ""));
    // Git looks for a hunk at the line where it is to end up, and where code repeats it could find
    // another.
    int shift = 0;
    for (int number = 1; number < parts.length; number++) {
      Matcher header = HEADER.matcher(parts[number]);
      if (!header.lookingAt()) {
        throw ErrorCode.GIT_FAILED.because("The patch of '%s' cannot be read", path);
      }
      int removed = Integer.parseInt(requireNonNullElse(header.group(2), "1"));
      int added = Integer.parseInt(requireNonNullElse(header.group(4), "1"));
      if (numbers.contains(number)) {
        int before = Integer.parseInt(header.group(1)) + (back ? shift : 0);
        int after = Integer.parseInt(header.group(3)) - (back ? 0 : shift);
        some.append(
            header.replaceFirst("@@ -%d,%d +%d,%d @@".formatted(before, removed, after, added)));
      } else {
        shift += added - removed;
      }
    }
    return some.toString();
  }

  static Git.Output apply(Git git, String patch, String... options)
      throws IOException, InterruptedException {
    return git.feed(
        patch.getBytes(ISO_8859_1),
        Stream.concat(
                Stream.of(
                    "apply", "--whitespace=nowarn", "--no-ignore-whitespace", "--allow-empty"),
                Stream.of(options))
            .toList());
  }
}
