package dev.stayline.feature.workspace.worktree;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.access.WorkspaceRoots;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.branch.Branches;
import dev.stayline.ground.git.branch.GitWorktrees;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.WorktreeOperations.RemoveWorktree;
import dev.stayline.protocol.operation.WorktreeOperations.WorktreeInfo;
import dev.stayline.protocol.operation.WorktreeOperations.WorktreeList;
import dev.stayline.protocol.text.OneLine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Lists worktrees with what they hold, and removes them when somebody asks. Every method blocks.
 */
record WorktreeRemoval(Worktrees worktrees, Core core, WorkspaceRoots roots) {
  private static final int MAX_NAMED = 100;
  private static final int MAX_OUTPUT_CHARS = 64 * 1024;

  WorktreeList list(Device device, boolean sizes) throws IOException, InterruptedException {
    List<WorktreeInfo> found = new ArrayList<>();
    for (String id : worktrees.ids()) {
      describe(id, device, sizes).ifPresent(found::add);
    }
    return new WorktreeList(found);
  }

  /** Returns nothing for a worktree that this device may not know of. */
  private Optional<WorktreeInfo> describe(String id, Device device, boolean sizes)
      throws IOException, InterruptedException {
    Optional<StoredSession> session = core.store().session(id);
    boolean inUse = core.store().isWorkedIn(worktrees.folderOf(id).toString());
    String branch = null;
    String keptBecause;
    List<String> ignored = List.of();
    try {
      WorktreeRecord record = worktrees.require(id);
      if (!roots.admits(device, record.common.replaceFirst("(?s)/\\.git(/.*)?$", ""))) {
        return Optional.empty();
      }
      Repository repository = worktrees.open(record);
      Status status = Status.of(repository, false);
      branch = status.branchName();
      ignored = GitWorktrees.ignoredFiles(repository);
      keptBecause =
          Files.exists(Path.of(repository.gitPath("locked")))
              ? "it is locked"
              : GitWorktrees.unsavedWork(repository, status).orElse(null);
    } catch (StaylineException broken) {
      if (device.role() != Role.OWNER) {
        return Optional.empty();
      }
      keptBecause = "git cannot read it, perhaps because its repository has moved";
    }
    return Optional.of(
        new WorktreeInfo(
            id,
            worktrees.folderOf(id).toString(),
            branch,
            inUse,
            keptBecause,
            ignored.stream().limit(MAX_NAMED).toList(),
            Math.max(0, ignored.size() - MAX_NAMED),
            session.map(stored -> stored.summary().title()).orElse(null),
            session.map(stored -> stored.summary().updatedAt()).orElse(null),
            sizes ? Trees.sizeOf(worktrees.folderOf(id)) : null));
  }

  None remove(RemoveWorktree request, Device device) throws IOException, InterruptedException {
    String id = request.sessionId();
    WorktreeInfo info = requireRemovable(id, device);
    if (!info.ignoredFiles().isEmpty() && !Boolean.TRUE.equals(request.deleteIgnored())) {
      throw ErrorCode.WORKTREE_DIRTY.because(
          "%s is kept, because it has files that git ignores and no commit holds: %s%s. To delete them with it, give 'deleteIgnored'",
          info.path(),
          OneLine.of(String.join(", ", info.ignoredFiles())),
          info.moreIgnoredFiles() == 0 ? "" : " and %,d more".formatted(info.moreIgnoredFiles()));
    }
    core.terminals().end(core.terminals().of(id));
    if (!Boolean.TRUE.equals(request.skipCleanup())) {
      var _ = worktrees.read(id, (record, worktree) -> cleanUp(record, worktree, device));
    }
    var _ =
        worktrees.change(
            id,
            (record, _) -> {
              // Again, since the clean-up has taken time and may have changed files.
              requireRemovable(id, device);
              record.stage = WorktreeRecord.Stage.REMOVING;
              worktrees.save(record);
              return finish(record);
            });
    return core.journal().write(device.audit("worktree.removed", null, id, "")).join();
  }

  private WorktreeInfo requireRemovable(String id, Device device)
      throws IOException, InterruptedException {
    WorktreeInfo info =
        (worktrees.exists(id) ? describe(id, device, false) : Optional.<WorktreeInfo>empty())
            .orElseThrow(() ->
                ErrorCode.NOT_FOUND.because(
                    "The session '%s' has no worktree; `stayline worktrees` lists them", id));
    if (info.keptBecause() != null) {
      throw ErrorCode.WORKTREE_DIRTY.because(
          "%s is kept, because %s. Commit or discard that first", info.path(), info.keptBecause());
    }
    if (info.inUse()) {
      throw ErrorCode.SESSION_BUSY.because(
          "A session that works in this worktree is still open. Archive or close it first");
    }
    return info;
  }

  private None cleanUp(WorktreeRecord record, Repository worktree, Device device)
      throws IOException, InterruptedException {
    String command = worktrees.commandsOf(record).cleanup();
    if (command == null) {
      return None.NONE;
    }
    var _ = core.sandbox().offer();
    Git.Output output =
        worktree
            .writing()
            .withEnvironment(record.variables())
            .runOther(
                new byte[0], List.of("/bin/sh", "-c", "exec /bin/sh -ec \"$0\" 2>&1", command));
    String printed = Output.abridged(output.line() + output.error(), MAX_OUTPUT_CHARS);
    if (core.store().session(record.sessionId).isPresent()) {
      List<EventData> events =
          List.of(
              new EventData.ScriptStarted("cleanup", command),
              new EventData.ScriptOutput(printed.isEmpty() ? "" : printed + "\n"),
              new EventData.ScriptEnded("cleanup", output.status()));
      core.sessions().record(record.sessionId, events, device.id()).join();
    }
    if (output.status() != 0) {
      throw ErrorCode.CLEANUP_FAILED.because(
          "The worktree is kept, since its clean-up command failed with status %d. Try again, or skip it.\n%s",
          output.status(), Output.abridged(printed, 2000));
    }
    return None.NONE;
  }

  /** Deletes the files that a kill has left of removed worktrees. */
  void deleteLeftovers() throws IOException {
    for (Path left : Trees.children(worktrees.folderOf(".removed"))) {
      Trees.delete(left);
    }
  }

  /** Deletes what is left of a worktree that is being removed. It is safe to repeat. */
  None finish(WorktreeRecord record) throws IOException, InterruptedException {
    Path folder = worktrees.folderOf(record.sessionId);
    // In one step, so that no session can come to work in what cannot be deleted.
    Path aside = Files.createDirectories(folder.resolveSibling(".removed")).resolve(Ids.next());
    if (Files.exists(folder)) {
      Files.move(folder, aside, StandardCopyOption.ATOMIC_MOVE);
    }
    GitWorktrees.delete(Path.of(record.common), folder);
    Repository source = worktrees.openSource(record);
    Branches branches = new Branches(source);
    Optional<String> tip = branches.tipOf(record.branch);
    Optional<String> base =
        source.find(branches.localNameOf(requireNonNullElse(record.base, "HEAD")));
    if (record.madeAt != null
        && tip.isPresent()
        && !record.branch.equals(record.base)
        && base.isPresent()
        && (record.mergedInto(base.get(), branches).equals(tip)
            || branches.contains(base.get(), tip.get()))) {
      GitWorktrees.deleteBranch(source, record.branch, tip.get());
    }
    worktrees.markRemoved(record, core.store());
    try {
      Trees.delete(aside);
    } catch (IOException e) {
      throw ErrorCode.CLEANUP_FAILED.because(
          "The worktree is removed, but some of its files are left in %s for you to delete: %s",
          aside, e.getMessage());
    }
    return None.NONE;
  }
}
