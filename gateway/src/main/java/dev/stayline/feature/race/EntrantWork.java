package dev.stayline.feature.race;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.DeviceCaller;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.DigestOperations.AwaitTurn;
import dev.stayline.protocol.operation.DigestOperations.TurnStatus;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.DiscardChanges;
import dev.stayline.protocol.operation.GitOperations.MakeCommit;
import dev.stayline.protocol.operation.GitOperations.ReadChanges;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.GitOperations.ShownFile;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.WorktreeOperations;
import dev.stayline.protocol.operation.WorktreeOperations.BranchStanding;
import dev.stayline.protocol.operation.WorktreeOperations.ListWorktrees;
import dev.stayline.protocol.operation.WorktreeOperations.MergeBranch;
import dev.stayline.protocol.operation.WorktreeOperations.RemoveWorktree;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The work of one entrant, in its worktree. Blocks. */
record EntrantWork(DeviceCaller caller, String sessionId) {
  private static final int STOP_SECONDS = 30;

  /** Measures what a merge would bring or, once the worktree is gone, what the turns changed. */
  Optional<InboxItem.ChangeCounts> changes(boolean clearedAway) {
    try {
      Diff diff =
          clearedAway
              ? caller.call(GitOperations.CHANGES, new ReadChanges(sessionId, null, null, null))
              : caller.call(
                  GitOperations.DIFF,
                  new ReadDiff(sessionId, null, null, standing().base(), null, null));
      return Optional.of(InboxItem.ChangeCounts.of(diff.files()));
    } catch (StaylineException unreadable) {
      return Optional.empty();
    }
  }

  void merge(String message, @Nullable Boolean squash) {
    if (caller.call(DigestOperations.WAIT, new AwaitTurn(sessionId, null, 0, null)).status()
        != TurnStatus.ENDED) {
      throw ErrorCode.SESSION_BUSY.because(
          "That entrant is still at work. Wait for it, or cancel it first");
    }
    if (standing().uncommitted() > 0) {
      caller.call(GitOperations.COMMIT, new MakeCommit(sessionId, null, message, null));
    }
    if (!standing().merged()) {
      caller.call(
          WorktreeOperations.MERGE,
          new MergeBranch(
              sessionId, squash, Boolean.TRUE.equals(squash) ? message : null, null, null));
    }
  }

  void clearAway() {
    SessionDetail session = caller.call(SessionOperations.GET, ref());
    session
        .queue()
        .forEach(queued ->
            caller.call(TurnOperations.CANCEL, new CancelTurn(sessionId, queued.submissionId())));
    caller.call(TurnOperations.CANCEL, new CancelTurn(sessionId, null));
    caller.call(DigestOperations.WAIT, new AwaitTurn(sessionId, null, STOP_SECONDS, true));
    caller.call(WorktreeOperations.ARCHIVE, ref());
    if (caller.call(WorktreeOperations.LIST, new ListWorktrees(null)).worktrees().stream()
        .noneMatch(each -> each.sessionId().equals(sessionId))) {
      return;
    }
    List<ShownFile> uncommitted =
        caller
            .call(GitOperations.DIFF, new ReadDiff(sessionId, null, null, null, null, null))
            .files()
            .stream()
            .filter(file -> file.version() != null)
            .map(file -> new ShownFile(file.path(), file.oldPath(), requireNonNull(file.version())))
            .toList();
    if (!uncommitted.isEmpty()) {
      caller.call(GitOperations.DISCARD, new DiscardChanges(sessionId, uncommitted));
    }
    caller.call(WorktreeOperations.REMOVE, new RemoveWorktree(sessionId, true, null));
  }

  private BranchStanding standing() {
    return caller.call(WorktreeOperations.GET, ref());
  }

  private SessionRef ref() {
    return new SessionRef(sessionId);
  }
}
