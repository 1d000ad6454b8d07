package dev.stayline.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.disk.Trees;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.Utf8;
import dev.stayline.protocol.operation.GitOperations.Change;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks git's plumbing for diffs, which no configuration reshapes, and reads them. Every method
 * blocks.
 */
public final class Diffs {
  private static final int MAX_FILES = 2000;
  private static final int MAX_PATCH_BYTES = 4 << 20;
  private static final String SECTION = "\ndiff --git ";

  private Diffs() {}

  /** The request's paths must have been checked. */
  public static Diff of(Repository repository, ReadDiff request, @Nullable List<String> paths)
      throws IOException, InterruptedException {
    Git git = repository.reading();
    if (request.commit() != null) {
      String commit = repository.commit(request.commit());
      return run(
          git,
          List.of("diff-tree", "-r"),
          List.of(repository.commitOrNothing(commit + "^"), commit),
          repository.pathspecs(paths),
          true);
    }
    String from =
        request.base() == null
            ? repository.commitOrNothing("HEAD")
            : forkOf(repository, request.base());
    if (Boolean.TRUE.equals(request.staged())) {
      return run(
          git,
          List.of("diff-index", "--cached", "--ita-invisible-in-index"),
          List.of(from),
          repository.pathspecs(paths),
          true);
    }
    Path objects = git.temporaryFolder();
    try {
      Snapshots snapshots = new Snapshots(repository, objects, List.of());
      return snapshots.compare(from, snapshots.take(), paths, true);
    } finally {
      Trees.delete(objects);
    }
  }

  private static String forkOf(Repository repository, String base)
      throws IOException, InterruptedException {
    String commit = repository.commit(base);
    Git.Output fork = repository.reading().run("merge-base", commit, "HEAD");
    return fork.status() == 0 ? fork.line() : commit;
  }

  static Diff run(
      Git git, List<String> command, List<String> sides, List<String> pathspecs, boolean patches)
      throws IOException, InterruptedException {
    List<String> options =
        List.of(
            "-z",
            "--raw",
            "--numstat",
            "--find-renames",
            "--relative",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules=dirty",
            "--submodule=short");
    Git.Output output =
        git.withSettings(Map.of("core.bigFileThreshold", "8m"))
            .run(
                Stream.of(command, options, patches ? List.of("--patch") : List.<String>of(), sides)
                    .flatMap(List::stream)
                    .toList(),
                pathspecs)
            .orFail();
    return parse(output, patches);
  }

  private record Named(char letter, String path, @Nullable String oldPath) {}

  /**
   * The output has each file's raw line, then each one's counts, an empty field, and the patches in
   * the same order.
   */
  private static Diff parse(Git.Output output, boolean patches) {
    Fields fields = output.fields();
    List<Named> names = new ArrayList<>();
    Map<String, String[]> counts = new HashMap<>();
    for (String field = fields.next(); !field.isEmpty(); field = fields.next()) {
      if (field.startsWith(":")) {
        char letter = field.charAt(field.lastIndexOf(' ') + 1);
        String oldPath = letter == 'R' ? fields.next() : null;
        names.add(new Named(letter, fields.next(), oldPath));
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
    List<FileDiff> files = new ArrayList<>();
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
          patch =
              decode(text.substring(start + 1, end).replaceAll("(?m)^\\* Unmerged path .*\n", ""));
          room -= end - start;
        }
        truncated |= patch == null;
        start = next;
      }
      String[] numbers = counts.getOrDefault(file.path(), new String[] {"0", "0"});
      boolean binary = numbers[0].equals("-");
      files.add(
          new FileDiff(
              file.path(),
              file.oldPath(),
              requireNonNullElse(Status.changeOf(file.letter()), Change.MODIFIED),
              binary,
              binary ? 0 : Integer.parseInt(numbers[0]),
              binary ? 0 : Integer.parseInt(numbers[1]),
              patch));
    }
    return new Diff(files, truncated);
  }

  /** Line by line, since a legacy file's patch has its name in UTF-8. */
  private static String decode(String raw) {
    byte[] bytes = raw.getBytes(StandardCharsets.ISO_8859_1);
    if (Utf8.isValid(bytes, 0, bytes.length)) {
      return new String(bytes, UTF_8);
    }
    StringBuilder text = new StringBuilder();
    for (int start = 0, end; start < bytes.length; start = end) {
      end = ByteScan.indexOf('\n', bytes, start, bytes.length) + 1;
      end = end == 0 ? bytes.length : end;
      text.append(
          new TextForm(Utf8.isValid(bytes, start, end) ? UTF_8 : TextForm.LEGACY, false)
              .decode(bytes, start, end));
    }
    return text.toString();
  }
}
