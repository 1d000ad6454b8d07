package dev.stayline.ground.git;

import static java.util.stream.Collectors.toMap;

import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** One path at which two trees differ, as git's raw diff has it. */
public record TreeChange(String rawPath, TreeEntry before, TreeEntry after) {
  /** Reads {@code :MODE MODE ID ID LETTER}, which may follow a heading. */
  static TreeChange of(String rawLine, String rawPath) {
    String[] words = rawLine.substring(rawLine.indexOf(':') + 1).split(" ", 5);
    return new TreeChange(
        rawPath, new TreeEntry(words[0], words[2]), new TreeEntry(words[1], words[3]));
  }

  /** Reads the output of {@code diff-tree -z --raw --no-renames}. */
  public static List<TreeChange> allIn(Git.Output output) {
    if (output.orFail().cut()) {
      throw ErrorCode.TOO_LARGE.because("Too many files have changed for git to list them");
    }
    List<TreeChange> changes = new ArrayList<>();
    for (GitFields fields = output.fields(); fields.hasNext(); ) {
      changes.add(of(fields.nextRaw(), fields.nextRaw()));
    }
    return changes;
  }

  /** The pathspec for all of a tree, wherever git runs. */
  public static final List<String> WHOLE = List.of(":/");

  /** Compares all of two trees or commits. Blocks. */
  public static List<TreeChange> between(Git git, String from, String to)
      throws IOException, InterruptedException {
    return allIn(
        git.run(
            List.of("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to),
            WHOLE));
  }

  /** Makes an index hold the second side of each change. Blocks. */
  public static void putAfter(Git indexing, Collection<TreeChange> changes)
      throws IOException, InterruptedException {
    IndexEdits.put(indexing, sides(changes, TreeChange::after));
  }

  /** Returns one side of each change, by its raw path. */
  public static Map<String, TreeEntry> sides(
      Collection<TreeChange> changes, Function<TreeChange, TreeEntry> side) {
    return changes.stream().collect(toMap(TreeChange::rawPath, side));
  }

  public boolean isInnerRepositoryOnBothSides() {
    return before.isRepository() && after.isRepository();
  }
}
