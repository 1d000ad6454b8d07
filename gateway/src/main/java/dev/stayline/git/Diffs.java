package dev.stayline.git;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.git.Snapshots.Snapshot;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.proof.Chain;
import java.io.IOException;
import java.util.List;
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
    Repository repository = snapshots.repository();
    String commit = repository.commit(base);
    Git.Output fork = repository.reading().run("merge-base", commit, "HEAD");
    return ofTrees(
            snapshots, fork.status() == 0 ? fork.line() : commit, now.committable(), paths, true)
        .toDiff()
        .and(beyondACommit(snapshots, now, paths));
  }

  /** Compares the working files with HEAD, and gives each file that can be committed a version. */
  public static Diff uncommitted(
      Snapshots snapshots, Snapshot now, Authorship authorship, @Nullable List<String> paths)
      throws IOException, InterruptedException {
    Patches patches = ofTrees(snapshots, headOf(snapshots, now), now.committable(), paths, true);
    List<FileDiff> files =
        patches.files().stream()
            .map(file ->
                file.diff()
                    .uncommitted(
                        versionOf(now.status(), file.before(), file.after()), authorship.of(file)))
            .toList();
    return new Diff(files, patches.truncated(), List.of())
        .and(beyondACommit(snapshots, now, paths));
  }

  static String headOf(Snapshots snapshots, Snapshot now) throws IOException, InterruptedException {
    String head = now.status().head();
    return head != null ? head : snapshots.repository().emptyTree();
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
    for (TreeChange change : snapshots.objects().changes(from, to, repository.pathspecs(null))) {
      diff = inner.addTo(diff, repository.pathOf(change.rawPath()), change);
    }
    return diff;
  }
}
