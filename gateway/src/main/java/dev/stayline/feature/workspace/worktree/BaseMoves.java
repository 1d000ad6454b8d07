package dev.stayline.feature.workspace.worktree;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.feature.workspace.Workspace;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.branch.Branches;
import dev.stayline.ground.git.branch.FastForward;
import dev.stayline.ground.git.branch.Merging;
import dev.stayline.ground.store.AuditRecord;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Moves a base to its merge. The move is noted first, so that one which a crash cut short can be
 * ended. Every method blocks.
 */
record BaseMoves(Worktrees worktrees, Core core) {
  /** For a base that is checked out nowhere. */
  void moveBranch(WorktreeRecord record, WorktreeRecord.Move move, Merging merging)
      throws IOException, InterruptedException {
    record.move = move;
    worktrees.save(record);
    try {
      merging.moveBase(move.from(), move.to());
    } finally {
      settle(record, false);
    }
  }

  /** For a base that is checked out, whose files move with it. */
  void moveCheckout(WorktreeRecord record, WorktreeRecord.Move move, Device device)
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
      new GitActions(core).record(record.sessionId, "Merged " + what, move.by());
    }
    record.move = null;
    worktrees.save(record);
    return moved;
  }
}
