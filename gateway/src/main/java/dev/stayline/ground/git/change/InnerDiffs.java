package dev.stayline.ground.git.change;

import dev.stayline.ground.git.GitFields;
import dev.stayline.ground.git.Patches;
import dev.stayline.ground.git.TreeChange;
import dev.stayline.ground.git.snapshot.SnapshotObjects;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.Omission;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Shows what changed inside submodules and other inner repositories as files of the outer diff.
 * Blocks.
 *
 * @param paths those that were asked for, from the workspace's folder
 */
record InnerDiffs(Snapshots snapshots, @Nullable List<String> paths, boolean patches) {
  /** An inner repository's id in a snapshot may be no commit's, and so is not shown as one. */
  static Diff filesOnly(Patches patches) {
    return new Patches(
            patches.files().stream()
                .filter(file -> !file.before().isRepository() && !file.after().isRepository())
                .toList(),
            patches.truncated())
        .toDiff();
  }

  /** Adds a change to a diff if it is of an inner repository, at this path from the folder. */
  Diff addTo(Diff diff, String path, TreeChange change) throws IOException, InterruptedException {
    if (!change.before().isRepository() && !change.after().isRepository()) {
      return diff;
    }
    List<String> wanted = wantedIn(path);
    if (wanted.isEmpty()) {
      return diff;
    }
    SnapshotObjects objects = snapshots.objects();
    List<String> trees = objects.treesOf(change).orElse(null);
    if (trees == null) {
      return diff.omitting(List.of(new Omission(path, whyNotShown(change))));
    }
    if (diff.files().size() >= Diff.MAX_FILES) {
      return new Diff(diff.files(), true, diff.omitted());
    }
    List<String> pathspecs =
        Stream.concat(
                wanted.stream().map(each -> each.isEmpty() ? ":/" : ":(top,literal)" + each),
                snapshots.repository().hiddenIn(path).stream()
                    .map(hidden -> ":(top,exclude,literal)" + hidden))
            .toList();
    List<String> command = List.of("diff-tree", "-r", trees.getFirst(), trees.getLast());
    Diff all =
        diff.and(filesOnly(Patches.of(objects.git(), command, pathspecs, path + "/", patches)));
    for (TreeChange deeper : objects.changes(trees.getFirst(), trees.getLast(), TreeChange.WHOLE)) {
      all = addTo(all, path + "/" + GitFields.text(deeper.rawPath()), deeper);
    }
    return all;
  }

  /** Returns the paths that were asked for, from inside a folder. An empty one is all of it. */
  private List<String> wantedIn(String folder) {
    if (paths == null
        || paths.isEmpty()
        || paths.stream().anyMatch(path -> path.isEmpty() || Path.of(folder).startsWith(path))) {
      return List.of("");
    }
    return paths.stream()
        .filter(path -> path.startsWith(folder + "/"))
        .map(path -> path.substring(folder.length() + 1))
        .toList();
  }

  private static String whyNotShown(TreeChange change) {
    if (change.isInnerRepositoryOnBothSides()) {
      return "This inner repository has changed, and its commits are not here to compare.";
    }
    return change.after().isRepository()
        ? "This is a new repository of its own. Its files are not shown."
        : "This repository of its own has been removed. Its files are not shown.";
  }
}
