package dev.stayline.feature.workspace.worktree;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.stayline.feature.workspace.Workspace;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.branch.Branches;
import dev.stayline.ground.git.branch.GitWorktrees;
import dev.stayline.ground.git.branch.NewCheckout;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes worktrees. A record says what is about to be made, so that a creation which fails or is
 * killed can be taken back whole. Thread-safe, and every method blocks.
 */
public final class WorktreeMaker {
  /** Below the range from which systems pick ports for outgoing connections. */
  private static final int FIRST_PORT = 20_000;

  private static final int PORTS = 10_000;

  private final Worktrees worktrees;
  private final Store store;

  /** The sessions whose start this gateway is still working on. */
  private final Set<String> starting = ConcurrentHashMap.newKeySet();

  public WorktreeMaker(Worktrees worktrees, Store store) {
    this.worktrees = worktrees;
    this.store = store;
  }

  public boolean exists(String sessionId) {
    return Files.exists(worktrees.folderOf(sessionId));
  }

  /**
   * Returns the folder in a session's worktree that stands where the source does in its own. It is
   * safe to repeat, and must be followed by {@link #settle}.
   *
   * @param commit where its branch begins, if not at its base
   */
  public PinnedFolder create(
      String sessionId, Workspace from, CreateSession request, @Nullable String commit)
      throws IOException, InterruptedException {
    from.requireWritable("");
    Repository part = from.repository();
    String common = part.commonFolder();
    String top = part.reading().line("rev-parse", "--show-toplevel");
    return worktrees.locking(
        common,
        () -> {
          if (starting.add(sessionId)) {
            takeBackIfUnfinished(sessionId);
          }
          if (worktrees.exists(sessionId)
              ? !worktrees.require(sessionId).common.equals(common)
              : store.session(sessionId).isPresent()) {
            throw ErrorCode.ALREADY_EXISTS.because(
                "The id '%s' is in use, with another folder", sessionId);
          }
          if (!worktrees.exists(sessionId)) {
            WorktreeRecord record = new WorktreeRecord(sessionId, top, common);
            plan(record, new Branches(part), request);
            record.madeAt = commit != null ? commit : record.madeAt;
            make(record);
          }
          return pin(
              sessionId, part.prefix(), Boolean.TRUE.equals(request.readOnly()), from.root());
        });
  }

  /** Returns the branch that the worktree around a folder is merged into, if it is in one. */
  public Optional<String> baseAround(PinnedFolder place) throws IOException {
    return worktrees.allRecords().stream()
        .filter(each -> Path.of(place.root()).startsWith(worktrees.folderOf(each.sessionId)))
        .flatMap(each -> Stream.ofNullable(each.base))
        .findFirst();
  }

  private static void plan(WorktreeRecord record, Branches branches, CreateSession request)
      throws IOException, InterruptedException {
    if (request.base() == null && branches.repository().find("HEAD").isEmpty()) {
      throw ErrorCode.GIT_FAILED.because(
          "A worktree starts from a commit, and this repository has none yet");
    }
    record.base = request.base() != null ? request.base() : branches.current().orElse(null);
    record.madeAt = branches.commitOf(requireNonNullElse(request.base(), "HEAD"));
    String wanted = request.branch();
    if (wanted == null) {
      Optional<String> name =
          request.title() == null ? Optional.empty() : branches.freeNameFor(request.title());
      record.awaitsName = request.title() == null;
      record.branch =
          name.isPresent()
              ? name.get()
              : branches.freeName(record.sessionId.replaceAll("[.:]", "-"));
      return;
    }
    if (!Branches.isName(wanted)) {
      throw ErrorCode.INVALID_PARAMS.because(
          "Git does not allow '%s' as a branch's name", Excerpt.of(wanted, 200));
    }
    record.branch = branches.localNameOf(wanted);
    Optional<Path> inUse = branches.checkoutOf(record.branch);
    if (inUse.isPresent()) {
      throw ErrorCode.GIT_FAILED.because(
          "%s is checked out in %s, and can be in only one place. Use it as the base instead",
          record.branch, inUse.get());
    }
    if (branches.tipOf(record.branch).isPresent()) {
      record.madeAt = null;
    } else {
      String remote = record.branch.equals(wanted) ? "origin/" + wanted : wanted;
      record.madeAt = branches.repository().find(Branches.REMOTE + remote).orElse(record.madeAt);
    }
  }

  private void make(WorktreeRecord record) throws IOException, InterruptedException {
    Path folder = worktrees.folderOf(record.sessionId);
    if (!Trees.children(folder).isEmpty()) {
      throw ErrorCode.ALREADY_EXISTS.because("%s is in the way, and is no worktree", folder);
    }
    synchronized (this) {
      record.port = freePort();
      worktrees.save(record);
    }
    try {
      Repository source = worktrees.openSource(record);
      GitWorktrees.add(source, folder, record.branch, record.madeAt);
      record.warnings = new NewCheckout(source, worktrees.open(record)).fill();
      worktrees.save(record);
    } catch (IOException | RuntimeException e) {
      takeBack(record);
      throw e;
    }
  }

  private int freePort() throws IOException {
    Set<Integer> taken =
        worktrees.allRecords().stream()
            .filter(each -> exists(each.sessionId) || starting.contains(each.sessionId))
            .flatMap(each -> Stream.ofNullable(each.port))
            .collect(toSet());
    int first = ThreadLocalRandom.current().nextInt(PORTS);
    for (int step = 0; step < PORTS; step++) {
      int port = FIRST_PORT + (first + step) % PORTS;
      if (!taken.contains(port)) {
        try (ServerSocket free = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
          return free.getLocalPort();
        } catch (BindException inUse) {
          // The next one, then.
        }
      }
    }
    throw ErrorCode.QUEUE_FULL.because(
        "No port from %d to %d is free", FIRST_PORT, FIRST_PORT + PORTS - 1);
  }

  private PinnedFolder pin(String sessionId, String prefix, boolean readOnly, String source)
      throws IOException {
    Path inside = worktrees.folderOf(sessionId).resolve(prefix);
    if (!RealPath.of(inside).equals(Optional.of(inside))) {
      throw ErrorCode.OUTSIDE_WORKSPACE.because(
          "In the last commit, this folder is a symbolic link");
    }
    return PinnedFolder.pin(Files.createDirectories(inside).toString(), readOnly, source);
  }

  /** Keeps a new worktree if its session has come to be, and else takes it back. */
  public None settle(String sessionId) throws IOException, InterruptedException {
    try {
      WorktreeRecord record = worktrees.recordOf(sessionId).orElse(null);
      return record == null
          ? None.NONE
          : worktrees.locking(record.common, () -> takeBackIfUnfinished(sessionId));
    } finally {
      starting.remove(sessionId);
    }
  }

  /** Deals with a record that an earlier gateway has left. */
  void recover(WorktreeRecord record) throws IOException, InterruptedException {
    var _ =
        worktrees.locking(
            record.common,
            () ->
                starting.contains(record.sessionId)
                    ? None.NONE
                    : takeBackIfUnfinished(record.sessionId));
  }

  private None takeBackIfUnfinished(String sessionId) throws IOException, InterruptedException {
    WorktreeRecord record = worktrees.recordOf(sessionId).orElse(null);
    if (record != null && record.stage == WorktreeRecord.Stage.MAKING) {
      if (store
          .session(sessionId)
          .filter(session -> session.summary().archived() == null)
          .isPresent()) {
        record.stage = WorktreeRecord.Stage.IN_USE;
        worktrees.save(record);
      } else {
        takeBack(record);
      }
    }
    return None.NONE;
  }

  /** No prompt has run there, so it holds nobody's work. */
  private void takeBack(WorktreeRecord record) throws IOException, InterruptedException {
    GitWorktrees.delete(Path.of(record.common), worktrees.folderOf(record.sessionId));
    if (record.madeAt != null && Files.exists(Path.of(record.common))) {
      GitWorktrees.deleteBranch(worktrees.openSource(record), record.branch, record.madeAt);
    }
    worktrees.markRemoved(record, store);
  }

  /**
   * Makes a worktree again that has been removed: on its branch or, if that has gone after a merge,
   * on a new one from its base. It must be followed by {@link #settle}.
   */
  Optional<PinnedFolder> remake(String sessionId, PinnedFolder old)
      throws IOException, InterruptedException {
    WorktreeRecord record = worktrees.recordOf(sessionId).orElse(null);
    if (record != null && record.stage == WorktreeRecord.Stage.REMOVING) {
      throw ErrorCode.SESSION_BUSY.because(
          "Its worktree is being removed. Try again when that is done");
    }
    if (record == null || record.stage != WorktreeRecord.Stage.REMOVED) {
      return Optional.empty();
    }
    return worktrees.locking(
        record.common,
        () -> {
          if (!starting.add(sessionId) || worktrees.exists(sessionId)) {
            throw ErrorCode.SESSION_BUSY.because("This session is being brought back already");
          }
          Branches branches = new Branches(worktrees.openSource(record));
          String base = requireNonNullElse(record.base, "HEAD");
          record.madeAt =
              branches.tipOf(record.branch).isPresent()
                  ? null
                  : branches.commitOf(branches.repository().find(base).isPresent() ? base : "HEAD");
          record.stage = WorktreeRecord.Stage.MAKING;
          record.mergedHead = null;
          make(record);
          String prefix = worktrees.folderOf(sessionId).relativize(Path.of(old.root())).toString();
          return Optional.of(pin(sessionId, prefix, old.readOnly(), old.origin()));
        });
  }
}
