package dev.stayline.feature.workspace.worktree;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.branch.Branches;
import dev.stayline.ground.git.branch.Remote;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.WorktreeOperations.BranchStanding;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Compares a worktree's branch with its base. Every method blocks. */
record BranchComparison(Worktrees worktrees, Core core) {
  /**
   * A worktree's branch and its base, as they are now.
   *
   * @param base the local branch that goes with what the user has named, if there is one
   * @param mergedHead the commit of the branch that was last merged into the base, if it still is
   */
  record Tips(
      String branch, String head, String base, String baseTip, @Nullable String mergedHead) {
    boolean isMerged() {
      return head.equals(mergedHead);
    }

    /** The commits whose changes the base has. */
    List<String> inBase() {
      return mergedHead == null ? List.of(baseTip) : List.of(baseTip, mergedHead);
    }
  }

  Tips tipsOf(WorktreeRecord record, Repository worktree) throws IOException, InterruptedException {
    Branches branches = new Branches(worktree);
    String branch =
        branches
            .current()
            .orElseThrow(() ->
                ErrorCode.GIT_FAILED.because(
                    "The worktree is on no branch, as in the middle of a rebase. Have the agent finish that, or switch to %s",
                    record.branch));
    String named =
        record.base != null && isThere(record.base, branches)
            ? record.base
            : new Branches(worktrees.openSource(record))
                .current()
                .orElseThrow(() ->
                    ErrorCode.GIT_FAILED.because(
                        "This worktree has no base. Check the branch that it is for out in %s",
                        record.source));
    String head = worktree.commit("HEAD");
    String local = branches.localNameOf(named);
    String base = branches.tipOf(local).isPresent() ? local : named;
    String baseTip = branches.commitOf(base);
    return new Tips(branch, head, base, baseTip, record.mergedInto(baseTip, branches).orElse(null));
  }

  /** A base may have been merged and deleted since. */
  private static boolean isThere(String base, Branches branches)
      throws IOException, InterruptedException {
    return branches.repository().find(base).isPresent();
  }

  BranchStanding standing(WorktreeRecord record, Repository worktree)
      throws IOException, InterruptedException {
    Tips tips = tipsOf(record, worktree);
    Branches branches = new Branches(worktree);
    Status status = Status.of(worktree, false);
    Remote remote = Remote.of(worktree, tips.branch()).orElse(null);
    boolean merged = tips.isMerged();
    return new BranchStanding(
        tips.branch(),
        tips.head(),
        tips.base(),
        branches.countOnlyIn(tips.head(), tips.inBase()),
        branches.countOnlyIn(tips.baseTip(), List.of(tips.head())),
        status.paths().size(),
        worktree.isMerging(),
        status.conflicts().stream().limit(Diff.MAX_FILES).toList(),
        merged,
        remote == null ? null : remote.toString(),
        remote != null && branches.contains(remote.trackingRef(tips.branch()), tips.head()),
        merged && isPushed(worktree, tips.base(), tips.baseTip()),
        record.port,
        merged
            ? List.of()
            : branches.guardedChanges(tips.head(), tips.baseTip()).stream()
                .limit(Diff.MAX_FILES)
                .toList());
  }

  private static boolean isPushed(Repository worktree, String branch, String commit)
      throws IOException, InterruptedException {
    Optional<Remote> remote = Remote.of(worktree, branch);
    return remote.isPresent()
        && new Branches(worktree).contains(remote.get().trackingRef(branch), commit);
  }

  String titleOf(String sessionId, Tips tips) {
    return requireNonNullElse(SessionDetails.read(core.store(), sessionId).title(), tips.branch());
  }
}
