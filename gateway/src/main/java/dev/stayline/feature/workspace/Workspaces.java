package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.access.Device;
import dev.stayline.core.access.LocalFolders;
import dev.stayline.core.access.WorkspaceRoots;
import dev.stayline.core.agent.Agents;
import dev.stayline.core.sandbox.Sandbox;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.disk.FileErrors;
import dev.stayline.ground.disk.FileHandle;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.operation.AboutWorkspace;
import dev.stayline.protocol.operation.WorkspaceOperations.BrowseFolders;
import dev.stayline.protocol.operation.WorkspaceOperations.FolderEntry;
import dev.stayline.protocol.operation.WorkspaceOperations.FolderPage;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds the workspace that a device names, and keeps those that were opened with no session.
 * Thread-safe; every method blocks.
 */
public final class Workspaces implements LocalFolders {
  /** Past this many, a device's oldest is forgotten. */
  private static final int OPEN_PER_DEVICE = 64;

  private final Store store;
  private final WorkspaceRoots roots;
  private final List<Path> readOnly;
  private final List<Path> keyFiles;
  private final Git git;
  private final Sandbox sandbox;
  private final Agents agents;
  private final Map<String, SequencedMap<String, PinnedFolder>> opened = new HashMap<>();

  public Workspaces(
      Store store,
      WorkspaceRoots roots,
      List<Path> readOnly,
      List<Path> keyFiles,
      Git git,
      Sandbox sandbox,
      Agents agents) {
    this.store = store;
    this.roots = roots;
    this.readOnly = readOnly;
    this.keyFiles = keyFiles;
    this.git = git;
    this.sandbox = sandbox;
    this.agents = agents;
  }

  public Workspace enter(AboutWorkspace about, Device device) throws IOException {
    return enter(placeOf(about, device), device, about.sessionId());
  }

  public Workspace enter(PinnedFolder place, Device device) throws IOException {
    return enter(place, device, null);
  }

  /** A share link was given its session by an owner, wherever that is. */
  private Workspace enter(PinnedFolder place, Device device, @Nullable String sessionId)
      throws IOException {
    if (device.sessionId() == null) {
      roots.require(device, place.origin());
    }
    try {
      return new Workspace(
          place,
          new Workspace.Restrictions(
              device.role(),
              real(roots.home()),
              readOnly.stream().map(Workspaces::real).toList(),
              keyFiles.stream().map(Workspaces::real).toList()),
          gitIn(place, sessionId));
    } catch (IOException e) {
      throw FileErrors.about(place.root(), e);
    }
  }

  /** Returns a git inside a folder's walls. It asks for no device's right to be there. */
  public Git gitIn(PinnedFolder place, @Nullable String sessionId) {
    return git.in(Path.of(place.root())).inside(sandbox.forGitIn(place, () -> grantsOf(sessionId)));
  }

  /** A session's hooks may reach what its agent may. */
  private List<Grant> grantsOf(@Nullable String sessionId) {
    SessionDetails.Granted granted =
        sessionId == null || store.session(sessionId).isEmpty()
            ? new SessionDetails.Granted(List.of(), List.of())
            : SessionDetails.granted(store, agents, sessionId);
    return sandbox.grantsOf(granted.names(), granted.own());
  }

  private static Path real(Path folder) {
    return RealPath.of(folder).orElse(folder);
  }

  public PinnedFolder placeOf(AboutWorkspace about, Device device) {
    String sessionId = about.sessionId();
    if ((sessionId == null) == (about.workspaceId() == null)) {
      throw ErrorCode.INVALID_PARAMS.because("Give either 'sessionId' or 'workspaceId'");
    }
    return sessionId != null
        ? SessionDetails.place(store, sessionId)
        : openedBy(device, requireNonNull(about.workspaceId()));
  }

  @Override
  public PinnedFolder pin(String folder, boolean onlyReading, Device device) {
    roots.require(device, folder);
    return checked(PinnedFolder.pin(folder, onlyReading, null), device);
  }

  /**
   * Pins whatever is now where a workspace was. A worktree may not have become a link to somewhere
   * else.
   */
  @Override
  public PinnedFolder pinAgain(PinnedFolder old, Device device) {
    roots.require(device, old.origin());
    PinnedFolder now = PinnedFolder.pin(old.root(), old.readOnly(), old.source());
    return checked(
        now.root().equals(old.root())
            ? now
            : new PinnedFolder(now.root(), now.identity(), now.readOnly(), null),
        device);
  }

  /** Asked again of the real path, in case a link was changed in between. */
  private PinnedFolder checked(PinnedFolder place, Device device) {
    roots.require(device, place.origin());
    return place;
  }

  public WorkspaceInfo describe(PinnedFolder place, @Nullable String id, Device device)
      throws IOException {
    try (Workspace workspace = enter(place, device)) {
      return workspace.describe(id);
    }
  }

  public synchronized void keep(Device device, String id, PinnedFolder place) {
    SequencedMap<String, PinnedFolder> own =
        opened.computeIfAbsent(device.id(), _ -> new LinkedHashMap<>());
    own.putLast(id, place);
    if (own.size() > OPEN_PER_DEVICE) {
      own.pollFirstEntry();
    }
  }

  public synchronized void forget(Device device, String id) {
    openedBy(device, id);
    requireNonNull(opened.get(device.id())).remove(id);
  }

  private synchronized PinnedFolder openedBy(Device device, String id) {
    return Optional.ofNullable(opened.get(device.id()))
        .map(own -> own.get(id))
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "This device has no such workspace open. A restart closes them all; workspace.open opens it again"));
  }

  public FolderPage browse(BrowseFolders request, Device device)
      throws IOException, InterruptedException {
    List<Path> configured = roots.configured();
    if (request.path() == null && configured != null) {
      return new FolderPage(
          null,
          null,
          configured.stream().filter(Files::isDirectory).map(Workspaces::folderEntry).toList(),
          null);
    }
    PinnedFolder place =
        pin(RealPath.expandHome(requireNonNullElse(request.path(), "~")), true, device);
    Path folder = Path.of(place.root());
    try (FileHandle held = place.hold()) {
      FileReads.Page page =
          FileReads.page(
              held.path(),
              request.cursor(),
              request.limit(),
              entry ->
                  Files.isDirectory(entry)
                      && roots.admits(device, folder.resolve(entry.getFileName()).toString()));
      return new FolderPage(
          place.root(),
          Optional.ofNullable(folder.getParent())
              .map(Path::toString)
              .filter(parent -> roots.admits(device, parent))
              .orElse(null),
          page.entries().stream()
              .map(entry -> folderEntry(folder.resolve(entry.getFileName())))
              .toList(),
          page.nextCursor());
    }
  }

  private static FolderEntry folderEntry(Path folder) {
    return new FolderEntry(
        Objects.toString(folder.getFileName(), "/"),
        folder.toString(),
        Files.exists(folder.resolve(".git")));
  }
}
