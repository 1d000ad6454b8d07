package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.OtherHosts;
import dev.stayline.core.access.Device;
import dev.stayline.core.access.WorkspaceRoots;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.session.Sessions;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Creates sessions: checks who may work where, pins the folder, and makes a worktree if one is
 * asked for.
 */
public record SessionStarter(
    Sessions sessions,
    WorkspaceRoots roots,
    FileWork files,
    Worktrees worktrees,
    boolean amongHosts) {
  /** Returns the session's id. Cancelling gives the start up. */
  CompletableFuture<String> start(CreateSession request, Call call) {
    Device device = call.device();
    if (request.runsCommands()) {
      device.require(Role.OWNER, "Giving an MCP server that is a command");
    }
    if (request.host() != null && !amongHosts) {
      throw OtherHosts.noneExist();
    }
    boolean readOnly = Boolean.TRUE.equals(request.readOnly());
    if (!Boolean.TRUE.equals(request.worktree())) {
      return call.withdrawable(
          sessions.create(
              request,
              call.by(),
              () -> roots.require(device, request.cwd()),
              () -> files.workspaces().pin(request.cwd(), readOnly, device)));
    }
    String id = requireNonNullElseGet(request.sessionId(), Ids::next);
    AtomicBoolean fresh = new AtomicBoolean();
    Workspaces workspaces = files.workspaces();
    Jobs.Work<PinnedFolder> makeWorktree =
        () -> {
          fresh.set(!worktrees.exists(id));
          try (Workspace source =
              workspaces.enter(workspaces.pin(request.cwd(), false, device), device)) {
            return worktrees.create(id, source, readOnly);
          }
        };
    return files
        .blocking()
        .change(call, request.cwd(), makeWorktree)
        .thenCompose(place ->
            call.withdrawable(
                sessions.create(
                    request.movedTo(id, place.root()), call.by(), () -> {}, () -> place)))
        .exceptionallyCompose(failure ->
            (fresh.get() ? discard(id, call) : completedFuture(None.NONE))
                .handle((_, _) -> None.NONE)
                .thenCompose(_ -> failedFuture(failure)));
  }

  /**
   * This is refused, and the worktree kept, if the session exists after all or has left work there.
   * Files that git ignores can only be from the checkout's hooks or the failed start.
   */
  private CompletableFuture<None> discard(String id, Call call) {
    return files
        .blocking()
        .change(
            call,
            id,
            () -> {
              worktrees.remove(id, true, call.device());
              return None.NONE;
            });
  }
}
