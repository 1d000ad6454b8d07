package dev.stayline.feature.workspace.worktree;

import dev.stayline.core.session.state.Folders;
import dev.stayline.feature.workspace.Workspaces;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.config.ProjectCommands;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.branch.Branches;
import dev.stayline.ground.git.branch.GitWorktrees;
import dev.stayline.ground.sandbox.Repositories;
import dev.stayline.ground.sandbox.Walls;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import tools.jackson.core.JacksonException;

/**
 * Finds sessions' worktrees, each in a folder named for its session, and their records.
 * Thread-safe, and every method blocks.
 */
public final class Worktrees {
  private static final Logger LOG = System.getLogger(Worktrees.class.getName());

  private final Path folders;
  private final Path records;
  private final Workspaces workspaces;
  private final Map<String, ReentrantLock> locks = new ConcurrentHashMap<>();

  public Worktrees(Path folders, Path records, Workspaces workspaces) {
    this.folders = folders;
    this.records = records;
    this.workspaces = workspaces;
  }

  Workspaces workspaces() {
    return workspaces;
  }

  Path folderOf(String sessionId) {
    return Walls.real(folders).resolve(sessionId);
  }

  boolean exists(String sessionId) {
    return Files.exists(folderOf(sessionId).resolve(".git"));
  }

  List<String> ids() throws IOException {
    return Trees.children(folders).stream()
        .map(each -> each.getFileName().toString())
        .filter(this::exists)
        .toList();
  }

  Optional<WorktreeRecord> recordOf(String sessionId) {
    return read(records.resolve(sessionId + ".json"));
  }

  /** A worktree of 0.1.0 has no record, and so gets one from what git says. */
  WorktreeRecord require(String sessionId) {
    return Optional.of(sessionId)
        .filter(this::exists)
        .flatMap(_ -> recordOf(sessionId).or(() -> guess(sessionId)))
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "The session '%s' has no worktree; `stayline worktrees` lists them", sessionId));
  }

  private Optional<WorktreeRecord> guess(String sessionId) {
    return Repositories.around(folderOf(sessionId))
        .map(checkout -> {
          String common = checkout.common().toString();
          WorktreeRecord record =
              new WorktreeRecord(sessionId, common.replaceFirst("(?s)/\\.git(/.*)?$", ""), common);
          record.stage = WorktreeRecord.Stage.IN_USE;
          record.branch = "stayline/" + sessionId.replaceAll("[.:]", "-");
          record.madeAt = "";
          return record;
        });
  }

  List<WorktreeRecord> allRecords() throws IOException {
    return Trees.children(records).stream()
        .filter(file -> file.toString().endsWith(".json"))
        .flatMap(file -> read(file).stream())
        .toList();
  }

  private static Optional<WorktreeRecord> read(Path file) {
    try {
      return Optional.of(Json.MAPPER.readValue(Files.readAllBytes(file), WorktreeRecord.class));
    } catch (NoSuchFileException none) {
      return Optional.empty();
    } catch (IOException | JacksonException e) {
      LOG.log(
          Level.WARNING, "{0} cannot be read, so its worktree has no base or port: {1}", file, e);
      return Optional.empty();
    }
  }

  void save(WorktreeRecord record) throws IOException {
    PrivateFile.write(
        Files.createDirectories(records).resolve(record.sessionId + ".json"),
        Json.MAPPER.writeValueAsString(record));
  }

  void forget(String sessionId) throws IOException {
    Files.deleteIfExists(records.resolve(sessionId + ".json"));
  }

  /** Opens all of a worktree, also if its session works in only a part of it. */
  Repository open(WorktreeRecord record) throws IOException, InterruptedException {
    PinnedFolder top =
        PinnedFolder.pin(folderOf(record.sessionId).toString(), false, record.source);
    return Repository.of(workspaces.gitIn(top, record.sessionId), List.of());
  }

  Repository openCheckout(String top) throws IOException, InterruptedException {
    return Repository.of(workspaces.gitIn(PinnedFolder.pin(top, false, null), null), List.of());
  }

  /**
   * Opens the checkout that it was made from or, if that was a worktree and is gone, the main one.
   */
  Repository openSource(WorktreeRecord record) throws IOException, InterruptedException {
    return openCheckout(
        Files.exists(Path.of(record.source))
            ? record.source
            : record.common.replaceFirst("/\\.git$", ""));
  }

  /** Runs work that changes a repository's worktrees, branches or records, one at a time. */
  <T> T locking(String common, Jobs.Work<T> work) throws IOException, InterruptedException {
    ReentrantLock lock = locks.computeIfAbsent(common, _ -> new ReentrantLock());
    lock.lockInterruptibly();
    try {
      return work.run();
    } finally {
      lock.unlock();
    }
  }

  /** Work on a worktree and its record, which is as the last such work has left it. */
  interface Task<T> {
    T run(WorktreeRecord record, Repository worktree) throws IOException, InterruptedException;
  }

  <T> T change(String sessionId, Task<T> task) throws IOException, InterruptedException {
    return locking(require(sessionId).common, () -> read(sessionId, task));
  }

  <T> T read(String sessionId, Task<T> task) throws IOException, InterruptedException {
    WorktreeRecord record = require(sessionId);
    return task.run(record, open(record));
  }

  public Optional<Folders.Worktree> describe(String sessionId) {
    return recordOf(sessionId)
        .filter(_ -> exists(sessionId))
        .map(record ->
            new Folders.Worktree(folderOf(sessionId), record.variables(), record.warnings));
  }

  public Optional<String> setupCommand(String sessionId) {
    return recordOf(sessionId)
        .filter(_ -> exists(sessionId))
        .map(record -> commandsOf(record).setup());
  }

  ProjectCommands commandsOf(WorktreeRecord record) {
    return ProjectCommands.read(folderOf(record.sessionId), Path.of(record.source));
  }

  /** Gives a branch that was made before its session had a title a name from that. */
  public None nameBranch(String sessionId, String title) throws IOException, InterruptedException {
    return change(
        sessionId,
        (record, worktree) -> {
          Branches branches = new Branches(worktree);
          Optional<String> name = branches.freeNameFor(title);
          if (record.awaitsName
              && name.isPresent()
              && branches.current().equals(Optional.of(record.branch))) {
            GitWorktrees.renameBranch(worktree, record.branch, name.get());
            record.branch = name.get();
          }
          record.awaitsName = false;
          save(record);
          return None.NONE;
        });
  }

  public boolean awaitsName(String sessionId) {
    return recordOf(sessionId).filter(record -> record.awaitsName).isPresent();
  }

  /** Its record stays for as long as its session does, which can have it made again. */
  void markRemoved(WorktreeRecord record, Store store) throws IOException {
    if (store.session(record.sessionId).isPresent()) {
      record.stage = WorktreeRecord.Stage.REMOVED;
      save(record);
    } else {
      forget(record.sessionId);
    }
  }
}
