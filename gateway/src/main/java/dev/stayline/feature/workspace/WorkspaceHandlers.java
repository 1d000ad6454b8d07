package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.BlockingWork;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.Sessions;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import dev.stayline.protocol.operation.WorkspaceOperations.FindFiles;
import dev.stayline.protocol.operation.WorkspaceOperations.ListFiles;
import dev.stayline.protocol.operation.WorkspaceOperations.OpenWorkspace;
import dev.stayline.protocol.operation.WorkspaceOperations.ReadFile;
import dev.stayline.protocol.operation.WorkspaceOperations.StatFile;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceInfo;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The handlers of the operations on workspaces and their files. */
public record WorkspaceHandlers(FileWork files, Sessions sessions) {
  public void addTo(Catalogue catalogue) {
    Workspaces workspaces = files.workspaces();
    BlockingWork blocking = files.blocking();
    catalogue.add(
        WorkspaceOperations.BROWSE,
        (in, call) -> blocking.read(call, in.path(), () -> workspaces.browse(in, call.device())));
    catalogue.add(
        WorkspaceOperations.VALIDATE,
        (in, call) -> blocking.read(call, in.path(), () -> open(in, null, call.device())));
    catalogue.add(
        WorkspaceOperations.OPEN,
        (in, call) -> blocking.read(call, in.path(), () -> open(in, Ids.next(), call.device())));
    catalogue.add(
        WorkspaceOperations.GET,
        (in, call) -> files.read(call, in, null, found -> found.describe(in.workspaceId())));
    catalogue.add(
        WorkspaceOperations.REOPEN,
        (in, call) -> blocking.change(call, ".", () -> reopen(in, call.device())));
    catalogue.addEffect(
        WorkspaceOperations.CLOSE,
        (in, call) -> workspaces.forget(call.device(), in.workspaceId()));
    files.addRead(catalogue, WorkspaceOperations.LIST, ListFiles::path, FileReads::list);
    catalogue.add(WorkspaceOperations.STAT, this::stat);
    files.addRead(catalogue, WorkspaceOperations.READ, ReadFile::path, FileReads::read);
    catalogue.add(
        WorkspaceOperations.WRITE,
        (in, call) ->
            files.change(
                call,
                in,
                in.path(),
                "file.written",
                FileStat::path,
                workspace -> FileWrites.write(workspace, in)));
    // With a third of the time, so that it gives what it has found instead of timing out.
    files.addRead(
        catalogue,
        WorkspaceOperations.SEARCH,
        FindFiles::path,
        (workspace, in) -> FileSearch.find(workspace, in, blocking.patience().dividedBy(3)));
  }

  /** A checksum takes as long as its file is large. */
  private CompletableFuture<FileStat> stat(StatFile request, Call call) {
    FileWork.Task<FileStat> task = workspace -> FileReads.stat(workspace, request);
    return Boolean.TRUE.equals(request.checksum())
        ? call.whileWanted(files.change(call, request, request.path(), task))
        : files.read(call, request, request.path(), task);
  }

  private WorkspaceInfo open(OpenWorkspace request, @Nullable String id, Device device)
      throws IOException {
    PinnedFolder place =
        files
            .workspaces()
            .pin(
                RealPath.expandHome(request.path()),
                Boolean.TRUE.equals(request.readOnly()),
                device);
    if (id != null) {
      files.workspaces().keep(device, id, place);
    }
    return files.workspaces().describe(place, id, device);
  }

  private WorkspaceInfo reopen(WorkspaceRef request, Device device) throws IOException {
    Workspaces workspaces = files.workspaces();
    PinnedFolder place = workspaces.pinAgain(workspaces.placeOf(request, device), device);
    if (request.sessionId() != null) {
      sessions.move(request.sessionId(), place, device.id()).join();
    } else {
      workspaces.keep(device, requireNonNull(request.workspaceId()), place);
    }
    return workspaces.describe(place, request.workspaceId(), device);
  }
}
