package dev.stayline.feature.workspace.worktree;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.access.WorkspaceRoots;
import dev.stayline.core.catalogue.BlockingWork;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.workspace.FileWork;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.Git;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.TurnOperations.PromptStored;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import dev.stayline.protocol.operation.WorktreeOperations;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The handlers of the operations on worktrees, and the recovery of what a kill has cut short. */
public final class WorktreeHandlers {
  private static final Logger LOG = System.getLogger(WorktreeHandlers.class.getName());

  private final Core core;
  private final FileWork files;
  private final Worktrees worktrees;
  private final WorktreeMaker maker;
  private final WorktreeRemoval removal;
  private final BranchComparison comparison;
  private final BaseMoves moves;
  private final Merges merges;
  private final Pushes pushes;

  public WorktreeHandlers(
      Core core,
      FileWork files,
      Worktrees worktrees,
      WorktreeMaker maker,
      WorkspaceRoots roots,
      Git git) {
    this.core = core;
    this.files = files;
    this.worktrees = worktrees;
    this.maker = maker;
    removal = new WorktreeRemoval(worktrees, core, roots);
    comparison = new BranchComparison(worktrees, core);
    moves = new BaseMoves(worktrees, core);
    merges = new Merges(worktrees, comparison, moves, core);
    pushes = new Pushes(worktrees, comparison, core, git);
  }

  public void addTo(Catalogue catalogue) {
    BlockingWork work = core.work();
    catalogue.add(
        WorktreeOperations.LIST,
        (in, call) ->
            work.read(
                call, null, () -> removal.list(call.device(), Boolean.TRUE.equals(in.sizes()))));
    catalogue.add(
        WorktreeOperations.REMOVE,
        (in, call) -> work.change(call, in.sessionId(), () -> removal.remove(in, call.device())));
    catalogue.add(
        WorktreeOperations.GET, (in, call) -> read(call, in.sessionId(), comparison::standing));
    catalogue.add(
        WorktreeOperations.UPDATE,
        (in, call) -> change(call, in.sessionId(), _ -> merges.update(in, call.device())));
    catalogue.add(
        WorktreeOperations.RESOLVE,
        (in, call) -> send(call, in.sessionId(), in.submissionId(), merges::promptToResolve));
    catalogue.add(
        WorktreeOperations.MERGE,
        (in, call) -> change(call, in.sessionId(), _ -> merges.merge(in, call.device())));
    catalogue.add(
        WorktreeOperations.PUSH,
        (in, call) ->
            change(call, in.sessionId(), workspace -> pushes.push(in, workspace, call.device())));
    catalogue.add(
        WorktreeOperations.OPEN_PULL,
        (in, call) ->
            change(call, in.sessionId(), workspace -> pushes.open(in, workspace, call.device())));
    catalogue.add(
        WorktreeOperations.PULL, (in, call) -> read(call, in.sessionId(), pushes::status));
    catalogue.add(
        WorktreeOperations.SEND_CHECK,
        (in, call) ->
            send(
                call,
                in.sessionId(),
                in.submissionId(),
                (record, _) -> pushes.promptToFix(record, in.check())));
    catalogue.add(
        WorktreeOperations.ARCHIVE,
        (in, call) -> core.sessions().archive(in.sessionId(), call.by()));
    catalogue.add(
        WorktreeOperations.UNARCHIVE,
        (in, call) ->
            work.change(call, in.sessionId(), () -> unarchive(in.sessionId(), call.device())));
  }

  private <T> CompletableFuture<T> read(Call call, String sessionId, Worktrees.Task<T> task) {
    return files.read(
        call, new WorkspaceRef(sessionId, null), null, _ -> worktrees.read(sessionId, task));
  }

  private <T> CompletableFuture<T> change(Call call, String sessionId, FileWork.Task<T> task) {
    return files.change(
        call,
        new WorkspaceRef(sessionId, null),
        ".",
        workspace -> {
          workspace.requireWritable("");
          return task.run(workspace);
        });
  }

  private CompletableFuture<PromptStored> send(
      Call call, String sessionId, @Nullable String submissionId, Worktrees.Task<String> prompt) {
    return read(call, sessionId, prompt)
        .thenCompose(text ->
            core.sessions().prompt(new SendPrompt(sessionId, text, null, submissionId), call.by()));
  }

  private None unarchive(String sessionId, Device device) throws IOException, InterruptedException {
    SessionDetail session = SessionDetails.read(core.store(), sessionId);
    if (session.state() == SessionState.CLOSED || session.archived() == null) {
      return core.sessions().unarchive(sessionId, null, device.id()).join();
    }
    PinnedFolder old = SessionDetails.place(core.store(), sessionId);
    if (old.source() != null) {
      var _ = worktrees.workspaces().pin(old.origin(), true, device);
    }
    try {
      return core.sessions()
          .unarchive(sessionId, maker.remake(sessionId, old).orElse(null), device.id())
          .join();
    } finally {
      maker.settle(sessionId);
    }
  }

  /**
   * Brings each worktree that an earlier gateway was making, merging or removing to rest. Blocks.
   */
  public None recover() throws IOException, InterruptedException {
    for (WorktreeRecord record : worktrees.allRecords()) {
      try {
        switch (record.stage) {
          case MAKING -> maker.recover(record);
          case REMOVING -> worktrees.locking(record.common, () -> removal.finish(record));
          case IN_USE -> {
            if (record.move != null) {
              worktrees.locking(record.common, () -> moves.settleAll(record.common));
            }
          }
          case REMOVED -> {
            if (core.store().session(record.sessionId).isEmpty()) {
              worktrees.forget(record.sessionId);
            }
          }
        }
      } catch (IOException | RuntimeException e) {
        LOG.log(
            Level.WARNING,
            "The worktree of {0} is left to the next start: {1}",
            record.sessionId,
            e.getMessage());
      }
    }
    try {
      removal.deleteLeftovers();
    } catch (IOException e) {
      LOG.log(Level.WARNING, "Files of a removed worktree cannot be deleted: {0}", e.getMessage());
    }
    return None.NONE;
  }
}
