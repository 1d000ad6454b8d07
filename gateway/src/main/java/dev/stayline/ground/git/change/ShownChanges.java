package dev.stayline.ground.git.change;

import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.TreeChange;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.GitOperations.ShownFile;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The uncommitted changes that a person has chosen from a diff, found to be still as they were
 * shown. Every method blocks.
 *
 * @param head the commit that they are changes to, or the empty tree
 * @param current each uncommitted change, by its path from the folder
 */
record ShownChanges(
    Snapshots snapshots,
    Snapshots.Snapshot now,
    String head,
    List<ShownFile> shown,
    Map<String, TreeChange> current) {

  /** {@code verb} says what nothing was, if one has changed. */
  static ShownChanges require(Snapshots snapshots, List<ShownFile> shown, String verb)
      throws IOException, InterruptedException {
    Repository repository = snapshots.repository();
    Snapshots.Snapshot now = snapshots.take();
    String head = repository.orEmptyTree(now.status().head());
    Map<String, TreeChange> current = new HashMap<>();
    for (TreeChange change : snapshots.objects().changes(head, now.committable())) {
      current.put(repository.pathOf(change.rawPath()), change);
    }
    ShownChanges changes = new ShownChanges(snapshots, now, head, shown, current);
    List<String> stale =
        shown.stream()
            .filter(file -> !file.version().equals(changes.versionOf(file)))
            .map(ShownFile::path)
            .toList();
    if (!stale.isEmpty()) {
      throw ErrorCode.VERSION_CONFLICT.because(
          "Nothing was %s. After the diff was shown, %s changed or the branch was switched. Look at the new diff",
          verb, FileNames.of(stale));
    }
    return changes;
  }

  private @Nullable String versionOf(ShownFile file) {
    TreeChange at = current.get(file.path());
    if (at == null && file.oldPath() == null) {
      return Diffs.versionOfUnchanged(now.status());
    }
    TreeChange from = file.oldPath() == null ? at : current.get(file.oldPath());
    if (at == null
        || from == null
        || (file.oldPath() != null && !(from.after().isAbsent() && at.before().isAbsent()))) {
      return null;
    }
    return Diffs.versionOf(now.status(), from.before(), at.after());
  }

  List<TreeChange> all() {
    return changesOf(_ -> true);
  }

  List<TreeChange> whole() {
    return changesOf(file -> file.hunks() == null);
  }

  List<TreeChange> inPart() {
    return changesOf(file -> file.hunks() != null);
  }

  private List<TreeChange> changesOf(Predicate<ShownFile> which) {
    return shown.stream()
        .filter(which)
        .flatMap(ShownFile::paths)
        .distinct()
        .flatMap(path -> Stream.ofNullable(current.get(path)))
        .toList();
  }

  /**
   * Returns the chosen hunks of all files as one raw patch, which makes them or takes them back.
   */
  String patchOfHunks(boolean back) throws IOException, InterruptedException {
    StringBuilder patch = new StringBuilder();
    for (ShownFile file : shown) {
      if (file.hunks() != null) {
        requireDivisible(file);
        patch.append(
            Hunks.chosen(
                Hunks.patch(snapshots, head, now.committable(), List.of(file.path())),
                file.hunks(),
                back,
                file.path()));
      }
    }
    return patch.toString();
  }

  private void requireDivisible(ShownFile file) throws IOException, InterruptedException {
    TreeChange change = current.get(file.path());
    if (change == null
        || file.oldPath() != null
        || !change.before().isFile()
        || !change.after().isFile()) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'%s' is new, deleted, renamed or a link, and so goes whole or not at all", file.path());
    }
    // A diff shows such a file unfiltered, and a part of that could publish what the filter
    // encrypts.
    List<String> filter =
        snapshots
            .repository()
            .reading()
            .run("check-attr", "-z", "filter", "--", file.path())
            .orFail()
            .names();
    if (!List.of("unspecified", "unset").contains(filter.getLast())) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'%s' is under the filter %s, and so goes whole or not at all",
          file.path(), filter.getLast());
    }
  }
}
