package dev.stayline.feature.workspace;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.access.Device;
import dev.stayline.core.session.state.Folders;
import dev.stayline.feature.workspace.worktree.Worktrees;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.git.HeadFile;
import dev.stayline.ground.git.change.Diffs;
import dev.stayline.ground.git.snapshot.FolderStamp;
import dev.stayline.ground.git.snapshot.Reverts;
import dev.stayline.ground.git.snapshot.SessionWork;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.ground.git.snapshot.TurnRecorder;
import dev.stayline.ground.sandbox.Repositories.Checkout;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.Omission;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RelayOperations.Recorded;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Takes the snapshots around a session's turns, and does the rest that it needs of its folder. */
final class SessionFolders implements Folders, AutoCloseable {
  private final SessionStorage storage;
  private final Workspaces workspaces;
  private final Worktrees worktrees;
  private final Jobs jobs;
  private final Duration patience;
  private final LatestSnapshots latest = new LatestSnapshots();
  private final EditWatcher watcher = new EditWatcher();

  SessionFolders(
      SessionStorage storage,
      Workspaces workspaces,
      Worktrees worktrees,
      Jobs jobs,
      Limits limits) {
    this.storage = storage;
    this.workspaces = workspaces;
    this.worktrees = worktrees;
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
    return Trees.checkoutAround(Path.of(place.origin()))
        .map(top ->
            new Checkout(
                top.toString(),
                Trees.checkoutAround(Path.of(place.root()))
                    .flatMap(HeadFile::branchOf)
                    .orElse(null)));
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
              : withSnapshots(sessionId, place, snapshots -> snapshots.take().files());
        });
  }

  @Override
  public Runnable prepareForPrompt(String sessionId, PinnedFolder place) {
    return watcher.watch(() -> freshStamp(sessionId, place));
  }

  /** Blocks. It takes another snapshot unless the latest still holds. */
  private Optional<FolderStamp> freshStamp(String sessionId, PinnedFolder place)
      throws InterruptedException, ExecutionException {
    CompletableFuture<Optional<FolderStamp>> known = latest.stampOf(sessionId, place).orElse(null);
    if (known != null && known.get().map(FolderStamp::holds).orElse(true)) {
      return known.get();
    }
    Instant began = Instant.now();
    CompletableFuture<Snapshots.Snapshot> taken =
        jobs.run(
            "snapshots ahead",
            place.root(),
            patience,
            () -> withSnapshots(sessionId, place, Snapshots::take));
    try {
      Snapshots.Snapshot now = taken.get();
      return latest.remember(sessionId, place, now.files(), stamp(place, now, began)).get();
    } finally {
      taken.cancel(true);
    }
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
            withSnapshots(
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
          return withSnapshots(
              sessionId,
              place,
              snapshots -> {
                Snapshots.Snapshot now = snapshots.take();
                Recorded recorded = record(snapshots, now, turn, work);
                var _ = latest.remember(sessionId, place, now.files(), stamp(place, now, began));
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

  private <T> CompletableFuture<T> inLane(
      String sessionId, PinnedFolder place, @Nullable Duration within, Jobs.Work<T> work) {
    return jobs.run("session " + sessionId, place.root(), within, work);
  }

  private <T> T withSnapshots(
      String sessionId, PinnedFolder place, SessionStorage.SnapshotTask<T> task)
      throws IOException, InterruptedException {
    try (Workspace workspace = workspaces.enter(place, Device.LOCAL)) {
      return task.run(storage.snapshotsOf(sessionId, workspace));
    }
  }

  @Override
  public Path saveAttachment(String sessionId, String name, byte[] content) throws IOException {
    return storage.saveAttachment(sessionId, name, content);
  }

  void sessionDeleted(String sessionId) {
    latest.forget(sessionId);
    storage.sessionDeleted(sessionId);
  }

  @Override
  public void close() {
    watcher.endAll();
  }
}
