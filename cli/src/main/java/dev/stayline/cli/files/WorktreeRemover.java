package dev.stayline.cli.files;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.WorktreeOperations;
import dev.stayline.protocol.operation.WorktreeOperations.ListWorktrees;
import dev.stayline.protocol.operation.WorktreeOperations.RemoveWorktree;
import dev.stayline.protocol.operation.WorktreeOperations.WorktreeInfo;

/** Removes a worktree, once the user has agreed to lose the files in it that git ignores. */
record WorktreeRemover(ClientCommand command, boolean deleteIgnored, boolean skipCleanup) {

  /** {@code endSession} runs if the session is still open, and only after all has been asked. */
  void remove(String sessionId, Runnable endSession) {
    WorktreeInfo worktree =
        command.ask(WorktreeOperations.LIST, new ListWorktrees(null)).worktrees().stream()
            .filter(each -> each.sessionId().equals(sessionId))
            .findFirst()
            .orElse(null);
    boolean agreed = deleteIgnored;
    if (worktree != null && worktree.keptBecause() == null) {
      if (!deleteIgnored && !worktree.ignoredFiles().isEmpty()) {
        requireYes(worktree);
        agreed = true;
      }
      if (worktree.inUse()) {
        endSession.run();
      }
    }
    try {
      command.once(WorktreeOperations.REMOVE, new RemoveWorktree(sessionId, agreed, skipCleanup));
    } catch (StaylineException e) {
      throw e.is(ErrorCode.CLEANUP_FAILED)
          ? ErrorCode.CLEANUP_FAILED.because(
              "%s\nTo skip it: stayline worktrees remove --skip-cleanup %s",
              e.getMessage(), sessionId)
          : e;
    }
  }

  private void requireYes(WorktreeInfo worktree) {
    Io io = command.io;
    io.note("Git ignores these, so no commit holds them. They would be deleted:");
    worktree.ignoredFiles().forEach(path -> io.note("  " + Printable.name(path)));
    if (worktree.moreIgnoredFiles() > 0) {
      io.note("  and %,d more".formatted(worktree.moreIgnoredFiles()));
    }
    if (!io.interactive() || !io.confirm("Delete them with the worktree?")) {
      throw ErrorCode.WORKTREE_DIRTY.because(
          "The worktree is kept. --delete-ignored removes it with those files");
    }
  }
}
