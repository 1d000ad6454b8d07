package dev.stayline.ground.git.change;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.IgnoreRules;
import dev.stayline.ground.git.Patches;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.TreeChange;
import dev.stayline.ground.git.TreeEntry;
import dev.stayline.ground.git.snapshot.Authorship;
import dev.stayline.ground.git.snapshot.RecordedIgnores;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.ground.git.snapshot.Snapshots.Snapshot;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.Omission;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.proof.Chain;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Compares commits, the index and the working files. Every method blocks. */
public final class Diffs {
  private Diffs() {}

  public static boolean isOfWorkingFiles(ReadDiff request) {
    return request.commit() == null && !Boolean.TRUE.equals(request.staged());
  }

  /** Gives what one commit changed or, with none named, what is staged. */
  public static Diff ofCommitOrIndex(
      Repository repository, @Nullable String revision, @Nullable List<String> paths)
      throws IOException, InterruptedException {
    List<String> command;
    if (revision != null) {
      String commit = repository.commit(revision);
      command =
          List.of(
              "diff-tree", "-r", "--relative", repository.commitOrNothing(commit + "^"), commit);
    } else {
      String head = repository.commitOrNothing("HEAD");
      command = List.of("diff-index", "--cached", "--ita-invisible-in-index", "--relative", head);
    }
    return Patches.of(repository.reading(), command, repository.pathspecs(paths), "", true)
        .toDiff();
  }

  /** Compares the working files with where HEAD left a branch. */
  public static Diff sinceFork(
      Snapshots snapshots, Snapshot now, String base, @Nullable List<String> paths)
      throws IOException, InterruptedException {
    return ofTrees(snapshots, forkOf(snapshots.repository(), base), now.committable(), paths, true)
        .toDiff()
        .and(beyondACommit(snapshots, now, paths));
  }

  private static String forkOf(Repository repository, String base)
      throws IOException, InterruptedException {
    String commit = repository.commit(base);
    Git.Output fork = repository.reading().run("merge-base", commit, "HEAD");
    return fork.status() == 0 ? fork.line() : commit;
  }

  /** Returns the ignore rules of the commits other than HEAD that a request compares. */
  public static RecordedIgnores rulesOfSides(Repository repository, ReadDiff request)
      throws IOException, InterruptedException {
    if (request.commit() != null) {
      String commit = repository.commit(request.commit());
      return RecordedIgnores.of(repository, commit, commit + "^");
    }
    return request.base() == null
        ? RecordedIgnores.of(repository)
        : RecordedIgnores.of(repository, forkOf(repository, request.base()));
  }

  /** Adds why a diff is empty, if that is because git sees nothing in the folder. */
  public static Diff explained(Snapshots snapshots, Diff diff)
      throws IOException, InterruptedException {
    return diff.files().isEmpty() && IgnoreRules.coverAllOf(snapshots.repository())
        ? diff.omitting(
            List.of(
                new Omission(".", "Git ignores this whole folder, so changes in it are not seen.")))
        : diff;
  }

  /** Compares the working files with HEAD, and gives each file that can be committed a version. */
  public static Diff uncommitted(
      Snapshots snapshots, Snapshot now, Authorship authorship, @Nullable List<String> paths)
      throws IOException, InterruptedException {
    String head = snapshots.repository().orEmptyTree(now.status().head());
    Patches patches = ofTrees(snapshots, head, now.committable(), paths, true);
    List<FileDiff> files =
        patches.files().stream()
            .map(file ->
                file.diff()
                    .uncommitted(
                        versionOf(now.status(), file.before(), file.after()), authorship.of(file)))
            .toList();
    return new Diff(files, patches.truncated(), List.of())
        .and(keptInAMerge(snapshots, head, now, paths))
        .and(beyondACommit(snapshots, now, paths));
  }

  /**
   * Lists the files of a merge that are as HEAD has them, since committing that is a choice too.
   */
  private static Diff keptInAMerge(
      Snapshots snapshots, String head, Snapshot now, @Nullable List<String> paths)
      throws IOException, InterruptedException {
    Repository repository = snapshots.repository();
    List<Status.Line> staged = now.status().files().stream().filter(Status.Line::isStaged).toList();
    if (staged.isEmpty()
        || (staged.stream().noneMatch(Status.Line::isInConflict) && !repository.isMerging())) {
      return Diff.EMPTY;
    }
    Set<String> changed =
        snapshots.objects().changes(head, now.committable()).stream()
            .map(TreeChange::rawPath)
            .collect(toSet());
    String version = versionOfUnchanged(now.status());
    List<FileDiff> files =
        staged.stream()
            .filter(line -> !changed.contains(line.rawPath()))
            .map(line ->
                new FileDiff(
                    repository.pathOf(line.rawPath()),
                    null,
                    line.isInConflict()
                        ? GitOperations.Change.CONFLICTED
                        : GitOperations.Change.MODIFIED,
                    false,
                    0,
                    0,
                    "",
                    version,
                    null,
                    null,
                    null))
            .filter(file -> paths == null || paths.contains(file.path()))
            .limit(Diff.MAX_FILES)
            .toList();
    return new Diff(files, false, List.of());
  }

  static String versionOfUnchanged(Status status) {
    TreeEntry any = new TreeEntry("", "");
    return versionOf(status, any, any);
  }

  static String versionOf(Status status, TreeEntry before, TreeEntry after) {
    return Chain.hash(
            String.join(
                " ",
                requireNonNullElse(status.branchName(), ""),
                before.mode(),
                before.id(),
                after.mode(),
                after.id()))
        .substring(0, 32);
  }

  private static Diff beyondACommit(Snapshots snapshots, Snapshot now, @Nullable List<String> paths)
      throws IOException, InterruptedException {
    return between(snapshots, now.committable(), now.tree(), paths, true).omitting(now.unread());
  }

  private static Patches ofTrees(
      Snapshots snapshots, String from, String to, @Nullable List<String> paths, boolean patches)
      throws IOException, InterruptedException {
    return Patches.of(
        snapshots.objects().git(),
        List.of("diff-tree", "-r", "--relative", from, to),
        snapshots.repository().pathspecs(paths),
        "",
        patches);
  }

  /** Compares two snapshots' trees. An inner repository shows as its files, or else is named. */
  public static Diff between(
      Snapshots snapshots, String from, String to, @Nullable List<String> paths, boolean patches)
      throws IOException, InterruptedException {
    if (from.equals(to)) {
      return Diff.EMPTY;
    }
    Repository repository = snapshots.repository();
    InnerDiffs inner = new InnerDiffs(snapshots, paths, patches);
    Diff diff = InnerDiffs.filesOnly(ofTrees(snapshots, from, to, paths, patches));
    for (TreeChange change : snapshots.objects().changes(from, to)) {
      diff = inner.addTo(diff, repository.pathOf(change.rawPath()), change);
    }
    return diff;
  }
}
