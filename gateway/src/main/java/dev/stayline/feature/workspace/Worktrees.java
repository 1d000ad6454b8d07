package dev.stayline.feature.workspace;

import dev.stayline.core.access.Device;
import dev.stayline.core.access.WorkspaceRoots;
import dev.stayline.core.sandbox.Sandbox;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.GitWorktrees;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.GitOperations.WorktreeInfo;
import dev.stayline.protocol.operation.GitOperations.WorktreeList;
import dev.stayline.protocol.text.OneLine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Sessions' worktrees, each in a folder named for its session. Nothing removes one unasked, except
 * that of a session that never started. Every method blocks.
 */
public final class Worktrees {
  private static final int MAX_NAMED = 100;

  private final Path folder;
  private final Git git;
  private final Sandbox sandbox;
  private final Store store;
  private final WorkspaceRoots roots;

  /** Git can trip over a worktree that another git is still making in the same repository. */
  private final Map<String, Object> repositories = new ConcurrentHashMap<>();

  public Worktrees(Path folder, Git git, Sandbox sandbox, Store store, WorkspaceRoots roots) {
    this.folder = folder;
    this.git = git;
    this.sandbox = sandbox;
    this.store = store;
    this.roots = roots;
  }

  /**
   * Returns the folder in a session's worktree that stands where the source does in its own. It is
   * safe to repeat.
   */
  public PinnedFolder create(String sessionId, Workspace source, boolean readOnly)
      throws IOException, InterruptedException {
    source.requireWritable("");
    Repository repository = source.repository();
    String common = GitWorktrees.commonFolder(repository);
    Path worktree = Files.createDirectories(folder).toRealPath().resolve(sessionId);
    synchronized (repositories.computeIfAbsent(common, _ -> new Object())) {
      boolean made = Files.exists(worktree.resolve(".git"));
      if (made
          ? !GitWorktrees.commonFolder(open(worktree)).equals(common)
          : store.session(sessionId).isPresent()) {
        throw ErrorCode.ALREADY_EXISTS.because(
            "The id '%s' is in use, with another folder", sessionId);
      }
      if (!made) {
        GitWorktrees.add(repository, worktree, branchOf(sessionId));
      }
      // With no index it has not been checked out, as after a kill.
      if (!made || Files.notExists(Path.of(open(worktree).gitPath("index")))) {
        GitWorktrees.checkOut(gitIn(worktree, source.root()));
      }
    }
    Path inside = worktree.resolve(repository.prefix());
    if (!RealPath.of(inside).equals(Optional.of(inside))) {
      throw ErrorCode.OUTSIDE_WORKSPACE.because(
          "In the last commit, this folder is a symbolic link");
    }
    return PinnedFolder.pin(Files.createDirectories(inside).toString(), readOnly, source.root());
  }

  private static String branchOf(String sessionId) {
    return "stayline/" + sessionId.replaceAll("[.:]", "-");
  }

  public WorktreeList list(Device device) throws IOException, InterruptedException {
    List<WorktreeInfo> found = new ArrayList<>();
    for (Path worktree : Trees.children(folder)) {
      describe(worktree, device).ifPresent(found::add);
    }
    return new WorktreeList(found);
  }

  /** Returns nothing for a worktree that this device may not know of. */
  private Optional<WorktreeInfo> describe(Path worktree, Device device)
      throws IOException, InterruptedException {
    String id = worktree.getFileName().toString();
    if (!Files.exists(worktree.resolve(".git"))) {
      return Optional.empty();
    }
    boolean inUse =
        store
            .session(id)
            .filter(session ->
                session.row().summary().state() != SessionState.CLOSED
                    || session.row().processId() != null)
            .isPresent();
    try {
      Repository repository = open(worktree);
      if (!roots.admits(
          device, GitWorktrees.commonFolder(repository).replaceFirst("(?s)/\\.git(/.*)?$", ""))) {
        return Optional.empty();
      }
      Status status = Status.of(repository, false);
      List<String> ignored = GitWorktrees.ignoredFiles(repository);
      return Optional.of(
          new WorktreeInfo(
              id,
              worktree.toString(),
              status.branchName(),
              inUse,
              GitWorktrees.unsavedWork(repository, status).orElse(null),
              ignored.stream().limit(MAX_NAMED).toList(),
              Math.max(0, ignored.size() - MAX_NAMED)));
    } catch (StaylineException broken) {
      return Optional.of(
              new WorktreeInfo(
                  id,
                  worktree.toString(),
                  null,
                  inUse,
                  "git cannot read it, perhaps because its repository has moved",
                  List.of(),
                  0))
          .filter(_ -> device.role() == Role.OWNER);
    }
  }

  public void remove(String sessionId, boolean deleteIgnored, Device device)
      throws IOException, InterruptedException {
    Path worktree = folder.resolve(sessionId);
    WorktreeInfo info =
        describe(worktree, device)
            .orElseThrow(() ->
                ErrorCode.NOT_FOUND.because(
                    "The session '%s' has no worktree; `stayline worktrees` lists them",
                    sessionId));
    if (info.keptBecause() != null) {
      throw ErrorCode.WORKTREE_DIRTY.because(
          "%s is kept, because %s. Commit or discard that first", worktree, info.keptBecause());
    }
    if (info.inUse()) {
      throw ErrorCode.SESSION_BUSY.because(
          "The session of this worktree is still open. Close it first");
    }
    if (!info.ignoredFiles().isEmpty() && !deleteIgnored) {
      throw ErrorCode.WORKTREE_DIRTY.because(
          "%s is kept, because it has files that git ignores and no commit holds: %s%s. To delete them with it, give 'deleteIgnored'",
          worktree,
          OneLine.of(String.join(", ", info.ignoredFiles())),
          info.moreIgnoredFiles() == 0 ? "" : " and %,d more".formatted(info.moreIgnoredFiles()));
    }
    Repository repository = open(worktree);
    synchronized (
        repositories.computeIfAbsent(GitWorktrees.commonFolder(repository), _ -> new Object())) {
      GitWorktrees.remove(repository, worktree, branchOf(sessionId));
    }
  }

  public boolean exists(String sessionId) {
    return Files.exists(folder.resolve(sessionId));
  }

  private Repository open(Path worktree) throws IOException, InterruptedException {
    return Repository.of(gitIn(worktree, null), List.of());
  }

  private Git gitIn(Path worktree, @Nullable String source) {
    return git.in(worktree)
        .inside(
            sandbox.forGitIn(
                PinnedFolder.pin(worktree.toString(), false, source),
                () -> sandbox.grantsOf(List.of(), List.of())));
  }
}
