package dev.stayline.feature.workspace;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.access.Device;
import dev.stayline.core.session.state.Folders;
import dev.stayline.core.session.state.Folders.Span;
import dev.stayline.feature.workspace.worktree.Worktrees;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.git.Authorship;
import dev.stayline.ground.git.Diffs;
import dev.stayline.ground.git.Discards;
import dev.stayline.ground.git.FolderStamp;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.HeadFile;
import dev.stayline.ground.git.RecordedIgnores;
import dev.stayline.ground.git.Reverts;
import dev.stayline.ground.git.SessionWork;
import dev.stayline.ground.git.Snapshots;
import dev.stayline.ground.git.TurnRecorder;
import dev.stayline.ground.sandbox.Repositories.Checkout;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.GitOperations.Blob;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.Omission;
import dev.stayline.protocol.operation.GitOperations.ReadBlob;
import dev.stayline.protocol.operation.GitOperations.ReadChanges;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RelayOperations.Recorded;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What the gateway keeps on disk for each session: snapshots of its folder, which are private, and
 * the attachments that had to become files, which its agent reads.
 */
public final class SessionFolders implements Folders {
  private static final Logger LOG = System.getLogger(SessionFolders.class.getName());

  private final Path snapshotFolders;
  private final Path sessionFolders;
  private final Workspaces workspaces;
  private final Worktrees worktrees;
  private final Git git;
  private final Jobs jobs;
  private final Duration patience;
  private final LatestSnapshots latest = new LatestSnapshots();

  public SessionFolders(
      Home home, Workspaces workspaces, Worktrees worktrees, Git git, Jobs jobs, Limits limits) {
    this.snapshotFolders = home.path(HomeEntry.SNAPSHOTS);
    this.sessionFolders = home.path(HomeEntry.SESSIONS);
    this.workspaces = workspaces;
    this.worktrees = worktrees;
    this.git = git;
    this.jobs = jobs;
    this.patience = Duration.ofMillis(limits.millis(Limit.SNAPSHOT_WITHIN));
  }

  @Override
  public Optional<Worktree> worktreeOf(String sessionId) {
    return worktrees.describe(sessionId);
  }

  @Override
  public Optional<String> setupCommand(String sessionId) {
    return worktrees.setupCommand(sessionId);
  }

  @Override
  public CompletableFuture<None> titled(String sessionId, String title) {
    return worktrees.awaitsName(sessionId)
        ? jobs.run(
                "session " + sessionId, ".", patience, () -> worktrees.nameBranch(sessionId, title))
            .exceptionally(_ -> None.NONE)
        : completedFuture(None.NONE);
  }

  @Override
  public Optional<Checkout> checkoutOf(PinnedFolder place) {
    return HeadFile.topOf(Path.of(place.origin()))
        .map(top ->
            new Checkout(
                top.toString(),
                HeadFile.topOf(Path.of(place.root())).flatMap(HeadFile::branchOf).orElse(null)));
  }

  @Override
  public boolean isTracked(PinnedFolder place) {
    return place.isInRepository();
  }

  @Override
  public CompletableFuture<EventData.TurnFiles> snapshot(String sessionId, PinnedFolder place) {
    return inLane(
        sessionId,
        place,
        patience,
        () -> {
          Optional<EventData.TurnFiles> known = latest.ifStillTrue(sessionId, place);
          return known.isPresent()
              ? known.get()
              : with(sessionId, place, snapshots -> filesOf(snapshots.take()));
        });
  }

  private static EventData.TurnFiles filesOf(Snapshots.Snapshot snapshot) {
    return new EventData.TurnFiles(snapshot.tree(), snapshot.status().head());
  }

  /** The session's diff counts it as a turn, and so loses what has been taken back. */
  @Override
  public CompletableFuture<Reverted> revert(
      String sessionId, PinnedFolder place, Reverts.Step step, SessionWork work) {
    return inLane(
        sessionId,
        place,
        null,
        () ->
            with(
                sessionId,
                place,
                snapshots -> {
                  List<String> left = new Reverts(snapshots).apply(step);
                  TurnRecorder.Sides sides =
                      new TurnRecorder.Sides(step.before(), step.after(), List.of());
                  SessionWork total =
                      sum(new TurnRecorder(snapshots), work, sides)
                          .orElse(SessionWork.none(step.after()));
                  return new Reverted(step.after(), total, left);
                }));
  }

  @Override
  public CompletableFuture<Recorded> record(
      String sessionId, PinnedFolder place, TurnRecorder.Turn turn, SessionWork work) {
    return inLane(
        sessionId,
        place,
        patience,
        () -> {
          String before = turn.before();
          if (latest
              .ifStillTrue(sessionId, place)
              .filter(files -> files.tree().equals(before))
              .isPresent()) {
            return new Recorded(before, before, before, Diff.EMPTY, work);
          }
          Instant began = Instant.now();
          return with(
              sessionId,
              place,
              snapshots -> {
                Snapshots.Snapshot now = snapshots.take();
                Recorded recorded = record(snapshots, now, turn, work);
                latest.remember(sessionId, place, filesOf(now), stamp(place, now, began));
                return recorded;
              });
        });
  }

  private CompletableFuture<Optional<FolderStamp>> stamp(
      PinnedFolder place, Snapshots.Snapshot snapshot, Instant began) {
    // All in one lane, so that few gits of theirs are ever ahead of one that a prompt waits for.
    return completedFuture(None.NONE)
        .thenCompose(_ ->
            jobs.run(
                "stamps",
                place.root(),
                patience,
                () -> {
                  try (Workspace workspace = workspaces.enter(place, Device.LOCAL)) {
                    return FolderStamp.of(workspace.repository(), snapshot, began);
                  }
                }));
  }

  private static Recorded record(
      Snapshots snapshots, Snapshots.Snapshot now, TurnRecorder.Turn turn, SessionWork work)
      throws IOException, InterruptedException {
    TurnRecorder recorder = new TurnRecorder(snapshots);
    TurnRecorder.Sides sides = recorder.sidesOf(turn, now);
    Diff diff =
        Diffs.between(snapshots, sides.before(), sides.after(), null, false)
            .omitting(sides.omitted());
    SessionWork total = work;
    if (!sides.before().equals(sides.after())) {
      recorder.keep(sides.before(), sides.after());
      total = sum(recorder, work, sides).orElse(null);
      if (total == null) {
        total = recorder.add(SessionWork.none(sides.before()), sides);
        diff =
            diff.omitting(
                List.of(
                    new Omission(
                        ".",
                        "The session's diff starts again here, since git no longer has what its earlier turns started from.")));
      }
    }
    return new Recorded(now.tree(), sides.before(), sides.after(), diff, total);
  }

  /** Returns nothing if git no longer has what the earlier turns started from. */
  private static Optional<SessionWork> sum(
      TurnRecorder recorder, SessionWork work, TurnRecorder.Sides sides)
      throws IOException, InterruptedException {
    try {
      SessionWork total = recorder.add(work, sides);
      recorder.keep(total.base(), total.tip());
      return Optional.of(total);
    } catch (StaylineException gone) {
      return Optional.empty();
    }
  }

  public interface SnapshotTask<T> {
    T run(Snapshots snapshots) throws IOException, InterruptedException;
  }

  private <T> CompletableFuture<T> inLane(
      String sessionId, PinnedFolder place, @Nullable Duration within, Jobs.Work<T> work) {
    return jobs.run("session " + sessionId, place.root(), within, work);
  }

  private <T> T with(String sessionId, PinnedFolder place, SnapshotTask<T> task)
      throws IOException, InterruptedException {
    try (Workspace workspace = workspaces.enter(place, Device.LOCAL)) {
      return task.run(snapshotsOf(sessionId, workspace));
    }
  }

  /** Their objects last as long as the session does. Blocks. */
  public Snapshots snapshotsOf(String sessionId, Workspace workspace)
      throws IOException, InterruptedException {
    return new Snapshots(workspace.repository(), objectsOf(sessionId), List.of());
  }

  /** Runs a task whose own objects are thrown away. It can read a session's. */
  public <T> T reading(Workspace workspace, @Nullable String sessionId, SnapshotTask<T> task)
      throws IOException, InterruptedException {
    try (Git.TemporaryFolder scratch = git.temporaryFolder()) {
      return task.run(
          new Snapshots(
              workspace.repository(),
              scratch.path(),
              sessionId == null ? List.of() : List.of(objectsOf(sessionId))));
    }
  }

  /** Blocks. What a worktree's turns changed can still be read after it has been removed. */
  public Diff diff(ReadChanges request, Span span, Device device)
      throws IOException, InterruptedException {
    PinnedFolder place = workspaces.placeOf(new WorkspaceRef(request.sessionId(), null), device);
    String source = Files.exists(Path.of(place.root())) ? null : place.source();
    try (Workspace workspace =
        workspaces.enter(source == null ? place : PinnedFolder.pin(source, true, null), device)) {
      if (source != null && workspace.isObserver()) {
        throw ErrorCode.FORBIDDEN.because(
            "This session's worktree has been removed, so git cannot say which of its files observers may see");
      }
      List<String> paths = workspace.forGit(request.paths());
      TurnRecorder.Turn running = source == null ? span.running() : null;
      return reading(
          workspace,
          request.sessionId(),
          snapshots -> {
            SessionWork work = span.work();
            List<Omission> omitted = new ArrayList<>(span.omitted());
            if (work != null && running != null) {
              TurnRecorder recorder = new TurnRecorder(snapshots);
              TurnRecorder.Sides sides = recorder.sidesOf(running, snapshots.take());
              work = recorder.add(work, sides);
              omitted.addAll(sides.omitted());
            }
            String[] trees = work == null ? new String[0] : new String[] {work.base(), work.tip()};
            Diff diff =
                work == null
                    ? Diff.EMPTY
                    : Diffs.between(snapshots, work.base(), work.tip(), paths, true);
            return workspace.visible(
                Diffs.explained(snapshots, diff.omitting(omitted)),
                () -> RecordedIgnores.of(snapshots, trees));
          });
    }
  }

  /**
   * Answers {@code git.diff}. Blocks.
   *
   * @param work the session's, to tell its uncommitted changes from others'
   */
  public Diff diff(Workspace workspace, ReadDiff request, Span work)
      throws IOException, InterruptedException {
    List<String> paths = workspace.forGit(request.paths());
    Diff diff =
        !Diffs.isOfWorkingFiles(request)
            ? Diffs.ofCommitOrIndex(workspace.repository(), request.commit(), paths)
            : reading(
                workspace,
                request.sessionId(),
                snapshots -> {
                  Snapshots.Snapshot now = snapshots.take();
                  return Diffs.explained(
                      snapshots,
                      request.base() != null
                          ? Diffs.sinceFork(snapshots, now, request.base(), paths)
                          : Diffs.uncommitted(
                              snapshots, now, authorship(snapshots, now, work), paths));
                });
    return workspace.visible(diff, () -> Diffs.rulesOfSides(workspace.repository(), request));
  }

  /** The uncommitted changes are shown even if the session's own record cannot be read. */
  private static Authorship authorship(Snapshots snapshots, Snapshots.Snapshot now, Span span)
      throws IOException, InterruptedException {
    SessionWork work = span.work();
    if (work == null) {
      return Authorship.UNKNOWN;
    }
    try {
      TurnRecorder recorder = new TurnRecorder(snapshots);
      return Authorship.of(
          snapshots,
          span.running() == null
              ? work
              : recorder.add(work, recorder.sidesOf(span.running(), now)));
    } catch (StaylineException unreadable) {
      return Authorship.UNKNOWN;
    }
  }

  /** Blocks. */
  Discards discardsOf(String sessionId, Workspace workspace)
      throws IOException, InterruptedException {
    Path objects = objectsOf(sessionId);
    return new Discards(
        snapshotsOf(sessionId, workspace), objects.resolve("discards"), workspace::requireWritable);
  }

  /**
   * Blocks. The new side of an uncommitted change is in no object folder, but in the file itself.
   */
  Blob blob(ReadBlob request, Device device) throws IOException, InterruptedException {
    PinnedFolder place = workspaces.placeOf(new WorkspaceRef(request.sessionId(), null), device);
    boolean removed =
        place.source() != null
            && Files.notExists(Path.of(place.root()))
            && device.role() != Role.OBSERVER;
    try (Workspace workspace =
        workspaces.enter(removed ? PinnedFolder.pin(place.origin(), true, null) : place, device)) {
      byte[] bytes =
          reading(
              workspace,
              request.sessionId(),
              snapshots -> {
                // This refuses a path that is hidden from the device.
                workspace.locate(request.path()).close();
                Optional<byte[]> stored =
                    snapshots.content(request.id(), WorkspaceOperations.MAX_READ_BYTES);
                return stored.isPresent()
                    ? stored.get()
                    : workingFile(workspace, snapshots, request);
              });
      return TextForm.of(bytes, true, null)
          .map(form ->
              new Blob(form.decode(bytes, form.markLength(), bytes.length), null, bytes.length))
          .orElseGet(() -> new Blob(null, Base64.getEncoder().encodeToString(bytes), bytes.length));
    }
  }

  private static byte[] workingFile(Workspace workspace, Snapshots snapshots, ReadBlob request)
      throws IOException, InterruptedException {
    try (ResolvedPath resolved = workspace.find(request.path())) {
      if (resolved.file().attributes().size() > WorkspaceOperations.MAX_READ_BYTES) {
        throw ErrorCode.TOO_LARGE.because("This file has more than 4 MiB");
      }
      byte[] bytes = Files.readAllBytes(resolved.file().path());
      if (!snapshots.idOf(resolved.relative(), bytes).equals(request.id())) {
        throw ErrorCode.VERSION_CONFLICT.because("The file has changed since the diff was read");
      }
      return bytes;
    }
  }

  private Path objectsOf(String sessionId) {
    return snapshotFolders.resolve(sessionId);
  }

  @Override
  public Path keep(String sessionId, String name, byte[] content) throws IOException {
    String hash = HexFormat.of().formatHex(Chain.sha256().digest(content), 0, 8);
    String safe = name.replaceAll("[^\\p{L}\\p{N}._-]+", "_");
    safe =
        safe.substring(
            safe.offsetByCodePoints(0, Math.max(0, safe.codePointCount(0, safe.length()) - 50)));
    return Files.write(
        Files.createDirectories(sessionFolders.resolve(sessionId).resolve("attachments"))
            .resolve(hash + "-" + safe),
        content);
  }

  /** Renames at once, since the id may be used again, and deletes later. */
  public void sessionDeleted(String sessionId) {
    latest.forget(sessionId);
    for (Path folder : List.of(snapshotFolders, sessionFolders)) {
      Path discarded = folder.resolve("." + Ids.next());
      if (folder.resolve(sessionId).toFile().renameTo(discarded.toFile())) {
        clear(folder, () -> List.of(discarded));
      }
    }
  }

  /** Deletes what a crash left of deleted sessions. */
  public void sweep(Store store) {
    for (Path folder : List.of(snapshotFolders, sessionFolders)) {
      clear(
          folder,
          () ->
              Trees.children(folder).stream()
                  .filter(own -> store.session(own.getFileName().toString()).isEmpty())
                  .toList());
    }
  }

  private void clear(Path folder, Jobs.Work<List<Path>> unwanted) {
    var _ =
        jobs.run(
                "sweep " + Ids.next(),
                folder.toString(),
                null,
                () -> {
                  for (Path each : unwanted.run()) {
                    Trees.delete(each);
                  }
                  return None.NONE;
                })
            .exceptionally(failure -> {
              LOG.log(
                  Level.WARNING,
                  "A deleted session's files are erased at the next start instead: "
                      + failure.getMessage());
              return None.NONE;
            });
  }
}
