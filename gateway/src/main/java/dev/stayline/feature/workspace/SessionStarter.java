package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.stayline.core.OtherHosts;
import dev.stayline.core.access.Device;
import dev.stayline.core.access.WorkspaceRoots;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.session.Sessions;
import dev.stayline.feature.workspace.worktree.WorktreeMaker;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Creates sessions: checks who may work where, pins the folder, and makes a worktree if one is
 * asked for.
 */
public record SessionStarter(
    Sessions sessions,
    WorkspaceRoots roots,
    FileWork files,
    WorktreeMaker worktrees,
    ChildSessions children,
    boolean amongHosts) {
  /** Returns the session's id. Cancelling gives the start up. */
  CompletableFuture<String> start(CreateSession request, Call call) {
    Device device = call.device();
    if (request.runsCommands()) {
      device.require(Role.OWNER, "Giving an MCP server that is a command");
    }
    device.requireMayName(request.check());
    if (request.host() != null && !amongHosts) {
      throw OtherHosts.noneExist();
    }
    String id = requireNonNullElseGet(request.sessionId(), Ids::next);
    boolean readOnly = Boolean.TRUE.equals(request.readOnly());
    if (!Boolean.TRUE.equals(request.worktree())) {
      return create(
          request.movedTo(id, request.cwd()),
          call,
          () -> {
            if (device.isAgent()) {
              var _ = children.pin(request.cwd(), readOnly, device);
            } else {
              roots.require(device, request.cwd());
            }
          },
          () -> pin(request.cwd(), readOnly, device));
    }
    Jobs.Work<PinnedFolder> makeWorktree =
        () -> {
          if (device.isAgent() && worktrees.exists(id) && !device.hasStarted(id)) {
            throw ErrorCode.ALREADY_EXISTS.because("The id '%s' is in use", id);
          }
          try (Workspace source =
              files.workspaces().enter(pin(request.cwd(), false, device), device)) {
            return worktrees.create(id, source, request, null);
          }
        };
    return inWorktree(
        id,
        request.cwd(),
        call,
        makeWorktree,
        place -> create(request.movedTo(id, place.root()), call, () -> {}, () -> place));
  }

  /** Makes a worktree and starts its session. If that fails, the worktree is taken back. */
  public CompletableFuture<String> inWorktree(
      String id,
      String folder,
      Call call,
      Jobs.Work<PinnedFolder> make,
      Function<PinnedFolder, CompletableFuture<String>> start) {
    CompletableFuture<String> started =
        files.blocking().change(call, folder, make).thenCompose(start);
    return started
        .handle((_, _) -> None.NONE)
        .thenCompose(_ -> files.blocking().change(call, id, () -> worktrees.settle(id)))
        .handle((_, _) -> None.NONE)
        .thenCompose(_ -> started);
  }

  private PinnedFolder pin(String cwd, boolean readOnly, Device device) {
    return device.isAgent()
        ? children.pin(cwd, readOnly, device)
        : files.workspaces().pin(cwd, readOnly, device);
  }

  private CompletableFuture<String> create(
      CreateSession request, Call call, Runnable admit, Supplier<PinnedFolder> place) {
    return call.withdrawable(
        sessions.create(
            request,
            call.device(),
            admit,
            () -> {
              PinnedFolder pinned = place.get();
              if (call.device().isAgent()) {
                children.add(requireNonNull(request.sessionId()), call.device());
              }
              return pinned;
            }));
  }
}
