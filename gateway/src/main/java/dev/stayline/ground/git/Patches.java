package dev.stayline.ground.git;

import static dev.stayline.protocol.operation.GitOperations.Diff.MAX_FILES;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.operation.GitOperations.Change;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A diff from git's plumbing, which no configuration reshapes.
 *
 * @param truncated whether files or their patches are missing
 */
public record Patches(List<Patches.File> files, boolean truncated) {
  private static final int MAX_PATCH_BYTES = 4 << 20;
  private static final String SECTION = "\ndiff --git ";

  /** A file's diff, and its two sides. In a rename, the first side is at the old path. */
  public record File(FileDiff diff, TreeEntry before, TreeEntry after) {}

  /**
   * Blocks.
   *
   * @param command git's command with its own options, and what it compares
   * @param folder put before each path: empty, or ending with a slash
   */
  public static Patches of(
      Git git, List<String> command, List<String> pathspecs, String folder, boolean patches)
      throws IOException, InterruptedException {
    List<String> arguments = new ArrayList<>(command);
    arguments.addAll(
        1,
        List.of(
            "-z",
            "--raw",
            "--numstat",
            "--find-renames",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules=dirty",
            "--submodule=short",
            "--src-prefix=a/" + folder,
            "--dst-prefix=b/" + folder));
    if (patches) {
      arguments.add(1, "--patch");
    }
    return parse(
        git.withSettings(Map.of("core.bigFileThreshold", "8m")).run(arguments, pathspecs).orFail(),
        folder,
        patches);
  }

  public Diff toDiff() {
    return new Diff(files.stream().map(File::diff).toList(), truncated, List.of());
  }

  private record Named(char letter, String path, @Nullable String oldPath, TreeChange sides) {}

  /**
   * The output has each file's raw line, then each one's counts, an empty field, and the patches in
   * the same order.
   */
  private static Patches parse(Git.Output output, String folder, boolean patches) {
    GitFields fields = output.fields();
    List<Named> names = new ArrayList<>();
    Map<String, String[]> counts = new HashMap<>();
    for (String field = fields.next(); !field.isEmpty(); field = fields.next()) {
      if (field.startsWith(":")) {
        char letter = field.charAt(field.lastIndexOf(' ') + 1);
        String oldPath = letter == 'R' ? fields.next() : null;
        String path = fields.next();
        names.add(new Named(letter, path, oldPath, TreeChange.of(field, path)));
      } else {
        String[] numbers = field.split("\t", 3);
        String path = numbers[2];
        if (path.isEmpty()) {
          fields.next();
          path = fields.next();
        }
        counts.put(path, numbers);
      }
    }
    String text = "\n" + fields.rest();
    List<File> files = new ArrayList<>();
    boolean truncated = output.cut() || names.size() > MAX_FILES;
    int start = text.indexOf(SECTION);
    int room = MAX_PATCH_BYTES;
    for (Named file : names.subList(0, Math.min(names.size(), MAX_FILES))) {
      String patch = null;
      if (patches && file.letter() != 'U' && start >= 0) {
        int next = text.indexOf(SECTION, start + 1);
        // A change of type is written as a deletion and an addition.
        next = file.letter() == 'T' && next >= 0 ? text.indexOf(SECTION, next + 1) : next;
        int end = next < 0 ? text.length() : next + 1;
        if (end - start <= room && (next >= 0 || !output.cut())) {
          patch = decode(withoutUnmerged(text.substring(start + 1, end)));
          room -= end - start;
        }
        truncated |= patch == null;
        start = next;
      }
      String[] numbers = counts.getOrDefault(file.path(), new String[] {"0", "0"});
      boolean binary = numbers[0].equals("-");
      FileDiff diff =
          new FileDiff(
              folder + file.path(),
              file.oldPath() == null ? null : folder + file.oldPath(),
              requireNonNullElse(Status.changeOf(file.letter()), Change.MODIFIED),
              binary,
              binary ? 0 : Integer.parseInt(numbers[0]),
              binary ? 0 : Integer.parseInt(numbers[1]),
              patch,
              null,
              null,
              patches ? contentOf(file.sides().before()) : null,
              patches ? contentOf(file.sides().after()) : null);
      files.add(new File(diff, file.sides().before(), file.sides().after()));
    }
    return new Patches(files, truncated);
  }

  private static @Nullable String contentOf(TreeEntry side) {
    return side.isAbsent() || side.isRepository() ? null : side.id();
  }

  private static String withoutUnmerged(String raw) {
    return raw.contains("* Unmerged path ")
        ? raw.replaceAll("(?m)^\\* Unmerged path .*\n", "")
        : raw;
  }

  /** Line by line, since a legacy file's patch has its name in UTF-8. */
  private static String decode(String raw) {
    if (StandardCharsets.US_ASCII.newEncoder().canEncode(raw)) {
      return raw;
    }
    return Stream.of(raw.split("(?<=\n)"))
        .map(line -> TextForm.textOf(line.getBytes(StandardCharsets.ISO_8859_1)))
        .collect(joining());
  }
}
