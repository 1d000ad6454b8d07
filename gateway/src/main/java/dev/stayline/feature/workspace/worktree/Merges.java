package dev.stayline.feature.workspace.worktree;

import static java.util.stream.Collectors.joining;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.workspace.worktree.BranchComparison.Tips;
import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.branch.Branches;
import dev.stayline.ground.git.branch.Merging;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.WorktreeOperations.BranchStanding;
import dev.stayline.protocol.operation.WorktreeOperations.MergeBranch;
import dev.stayline.protocol.operation.WorktreeOperations.Merged;
import dev.stayline.protocol.operation.WorktreeOperations.UpdateBranch;
import dev.stayline.protocol.text.OneLine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Merges a worktree's branch and its base, either into the other. Every method blocks. */
record Merges(Worktrees worktrees, BranchComparison comparison, BaseMoves moves, Core core) {

  private static Merging mergingOf(Repository worktree, Tips tips)
      throws IOException, InterruptedException {
    Branches branches = new Branches(worktree);
    String merged = tips.mergedHead();
    boolean squashed =
        merged != null
            && !branches.contains(tips.baseTip(), merged)
            && branches.contains(tips.head(), merged);
    return new Merging(worktree, tips.branch(), tips.base(), squashed ? merged : null);
  }

  BranchStanding update(UpdateBranch request, Device device)
      throws IOException, InterruptedException {
    requireAtRest(request.sessionId());
    return worktrees.change(
        request.sessionId(),
        (record, worktree) -> {
          Tips tips = comparison.tipsOf(record, worktree);
          Merging merging = mergingOf(worktree, tips);
          boolean abort = Boolean.TRUE.equals(request.abort());
          if (abort != worktree.isMerging()) {
            throw ErrorCode.GIT_FAILED.because(
                abort
                    ? "No update is under way"
                    : "An update is under way. Resolve its conflicts and commit it, or give it up");
          }
          if (abort) {
            merging.abortUpdate();
          } else {
            // Giving it up would take uncommitted edits along, once somebody has staged them.
            requireClean(worktree, "updated");
            merging.update(tips.baseTip());
          }
          if (tips.isMerged()) {
            // It has gained nothing that the base lacks.
            record.mergedHead = worktree.commit("HEAD");
            worktrees.save(record);
          }
          BranchStanding after = comparison.standing(record, worktree);
          if (abort || after.updating() || !after.head().equals(tips.head())) {
            new GitActions(core)
                .record(
                    record.sessionId,
                    abort
                        ? "The update from %s was given up".formatted(tips.base())
                        : after.updating()
                            ? "The update from %s has conflicts in %s"
                                .formatted(tips.base(), FileNames.of(after.conflicts()))
                            : "Updated from " + tips.base(),
                    device.id());
          }
          return after;
        });
  }

  private void requireAtRest(String sessionId) {
    SessionDetail session = SessionDetails.read(core.store(), sessionId);
    if (session.submissionId() != null) {
      throw ErrorCode.SESSION_BUSY.because(
          "The agent is at work in this worktree. Wait for it, or cancel first");
    }
  }

  String promptToResolve(WorktreeRecord record, Repository worktree)
      throws IOException, InterruptedException {
    BranchStanding now = comparison.standing(record, worktree);
    if (now.conflicts().isEmpty()) {
      throw ErrorCode.NOT_FOUND.because(
          "No file is in conflict. `stayline git update` merges the base in");
    }
    return """
    I have merged `%s` into this branch, and git has stopped at conflicts in:

    %s

    Resolve them so that the work of both sides is kept, and check that it still works. Then finish the merge with `git add` and `git commit --no-edit`.\
    """
        .formatted(
            now.base(),
            now.conflicts().stream().map(path -> "- " + OneLine.of(path)).collect(joining("\n")));
  }

  Merged merge(MergeBranch request, Device device) throws IOException, InterruptedException {
    return worktrees.change(
        request.sessionId(),
        (_, worktree) -> {
          moves.settleAll(worktrees.require(request.sessionId()).common);
          WorktreeRecord record = worktrees.require(request.sessionId());
          Tips tips = comparison.tipsOf(record, worktree);
          requireMergeable(record, worktree, tips, request);
          Branches branches = new Branches(worktree);
          Optional<String> folder = branches.checkoutOf(tips.base()).map(Path::toString);
          if (tips.isMerged()) {
            return new Merged(tips.branch(), tips.base(), tips.baseTip(), folder.orElse(null));
          }
          if (branches.contains(tips.baseTip(), tips.head())) {
            throw ErrorCode.GIT_FAILED.because(
                "There is nothing to merge: %s has every commit of %s", tips.base(), tips.branch());
          }
          Merging merging = mergingOf(worktree, tips);
          boolean squash = Boolean.TRUE.equals(request.squash());
          String message =
              request.message() != null
                  ? request.message()
                  : squash
                      ? squashMessage(record, branches, tips)
                      : "Merge branch '%s'".formatted(tips.branch());
          String commit = merging.commitJoining(tips.baseTip(), tips.head(), squash, message);
          WorktreeRecord.Move move =
              new WorktreeRecord.Move(
                  tips.branch(),
                  tips.head(),
                  tips.base(),
                  tips.baseTip(),
                  commit,
                  folder.orElse(""),
                  System.currentTimeMillis(),
                  device.id());
          if (folder.isPresent()) {
            moves.moveCheckout(record, move, device);
          } else {
            moves.moveBranch(record, move, merging);
          }
          return new Merged(tips.branch(), tips.base(), commit, folder.orElse(null));
        });
  }

  private void requireMergeable(
      WorktreeRecord record, Repository worktree, Tips tips, MergeBranch request)
      throws IOException, InterruptedException {
    if (new Branches(worktree).tipOf(tips.base()).isEmpty() || tips.base().equals(tips.branch())) {
      throw ErrorCode.GIT_FAILED.because(
          "The base, %s, is no other local branch of %s. Push the branch instead",
          tips.base(), record.source);
    }
    if (request.head() != null && !request.head().equals(tips.head())) {
      throw ErrorCode.VERSION_CONFLICT.because(
          "Nothing was merged, since the branch has moved after it was shown. Look at the new diff");
    }
    requireClean(worktree, "merged");
    List<String> guarded = new Branches(worktree).guardedChanges(tips.head(), tips.baseTip());
    if (!guarded.isEmpty() && !tips.isMerged() && !Boolean.TRUE.equals(request.allowGuarded())) {
      throw ErrorCode.FORBIDDEN.because(
          "Nothing was merged, since the branch changes %s, which can make programs run outside the sandbox. Look at that, and then merge with --allow-guarded, or 'allowGuarded'",
          FileNames.of(guarded));
    }
  }

  private static void requireClean(Repository worktree, String done)
      throws IOException, InterruptedException {
    Status status = Merging.freshStatus(worktree);
    if (worktree.isMerging() || !status.isClean()) {
      throw ErrorCode.WORKTREE_DIRTY.because(
          "Nothing was %s, since the worktree has %s. Commit or discard that first",
          done,
          worktree.isMerging()
              ? "an update that is not finished"
              : "uncommitted changes in " + FileNames.of(status.paths()));
    }
  }

  private String squashMessage(WorktreeRecord record, Branches branches, Tips tips)
      throws IOException, InterruptedException {
    List<String> subjects = branches.subjectsOnlyIn(tips.head(), tips.inBase());
    return subjects.size() == 1
        ? branches.messagesOnlyIn(tips.head(), tips.inBase())
        : comparison.titleOf(record.sessionId, tips)
            + "\n\n"
            + subjects.stream().map(subject -> "* " + subject).collect(joining("\n"));
  }
}
