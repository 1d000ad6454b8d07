package dev.stayline.feature.workspace.worktree;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.workspace.Workspace;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.branch.Branches;
import dev.stayline.ground.git.branch.FastForward;
import dev.stayline.ground.git.branch.Merging;
import dev.stayline.ground.git.branch.Remote;
import dev.stayline.ground.store.AuditRecord;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.WorktreeOperations.BranchStanding;
import dev.stayline.protocol.operation.WorktreeOperations.MergeBranch;
import dev.stayline.protocol.operation.WorktreeOperations.Merged;
import dev.stayline.protocol.operation.WorktreeOperations.UpdateBranch;
import dev.stayline.protocol.text.OneLine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Compares a worktree's branch with its base, and merges either into the other. Every method
 * blocks.
 */
record Merges(Worktrees worktrees, Core core) {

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

  BranchStanding update(UpdateBranch request, Device device)
      throws IOException, InterruptedException {
    requireAtRest(request.sessionId());
    return worktrees.change(
        request.sessionId(),
        (record, worktree) -> {
          Tips tips = tipsOf(record, worktree);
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
          BranchStanding after = standing(record, worktree);
          if (abort || after.updating() || !after.head().equals(tips.head())) {
            tell(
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
    BranchStanding now = standing(record, worktree);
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
          settleAll(worktrees.require(request.sessionId()).common);
          WorktreeRecord record = worktrees.require(request.sessionId());
          Tips tips = tipsOf(record, worktree);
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
            moveCheckout(record, move, device);
          } else {
            record.move = move;
            worktrees.save(record);
            try {
              merging.moveBase(move.from(), move.to());
            } finally {
              settle(record, false);
            }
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
        ? subjects.getFirst()
        : titleOf(record.sessionId, tips)
            + "\n\n"
            + subjects.stream().map(subject -> "* " + subject).collect(joining("\n"));
  }

  String titleOf(String sessionId, Tips tips) {
    return requireNonNullElse(SessionDetails.read(core.store(), sessionId).title(), tips.branch());
  }

  private void moveCheckout(WorktreeRecord record, WorktreeRecord.Move move, Device device)
      throws IOException, InterruptedException {
    FastForward forward = forwardOf(move);
    PinnedFolder place =
        PinnedFolder.pin(
            move.folder(), false, move.folder().equals(record.source) ? originOf(record) : null);
    try (Workspace checkout = worktrees.workspaces().enter(place, device)) {
      forward.check().forEach(checkout::requireWritable);
    }
    record.move = move;
    worktrees.save(record);
    try {
      forward.run();
    } catch (StaylineException refused) {
      if (!settle(record, false)) {
        throw refused;
      }
      return;
    }
    settle(record, false);
  }

  /** A child's base is in its parent's worktree, which the roots judge by its repository. */
  private @Nullable String originOf(WorktreeRecord record) {
    return Path.of(record.source)
            .equals(worktrees.folderOf(Path.of(record.source).getFileName().toString()))
        ? record.common.replaceFirst("(?s)/\\.git(/.*)?$", "")
        : null;
  }

  private FastForward forwardOf(WorktreeRecord.Move move) throws IOException, InterruptedException {
    return new FastForward(
        worktrees.openCheckout(move.folder()), move.base(), move.from(), move.to());
  }

  /** Ends the merges in a repository that were cut short. Its lock is held. */
  None settleAll(String common) throws IOException, InterruptedException {
    for (WorktreeRecord record : worktrees.allRecords()) {
      if (record.move != null && record.common.equals(common)) {
        settle(record, true);
      }
    }
    return None.NONE;
  }

  /** Leaves the repository either before the merge or after it, and says whether it is after. */
  private boolean settle(WorktreeRecord record, boolean cutShort)
      throws IOException, InterruptedException {
    WorktreeRecord.Move move = requireNonNull(record.move);
    boolean moved =
        (move.folder().isEmpty() || Files.notExists(Path.of(move.folder())))
            ? new Branches(worktrees.openSource(record))
                .contains(Branches.LOCAL + move.base(), move.to())
            : forwardOf(move).settle(cutShort ? Instant.ofEpochMilli(move.beganMillis()) : null);
    if (moved) {
      record.mergedHead = move.head();
      record.mergedAs = move.to();
      String what =
          "%s into %s, as %s".formatted(move.branch(), move.base(), move.to().substring(0, 10));
      core.journal()
          .write(
              new Write.Audit(
                  new AuditRecord(
                      Instant.now(),
                      "worktree.merged",
                      move.by(),
                      null,
                      null,
                      record.sessionId,
                      what + " in " + record.source)))
          .join();
      tell(record.sessionId, "Merged " + what, move.by());
    }
    record.move = null;
    worktrees.save(record);
    return moved;
  }

  void tell(String sessionId, String message, String by) {
    if (core.store().session(sessionId).isPresent()) {
      core.sessions()
          .record(sessionId, List.of(new EventData.GitAction(OneLine.of(message))), by)
          .join();
    }
  }
}
