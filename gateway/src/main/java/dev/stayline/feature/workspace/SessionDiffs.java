package dev.stayline.feature.workspace;

import dev.stayline.core.access.Device;
import dev.stayline.core.session.state.Folders;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.change.Diffs;
import dev.stayline.ground.git.change.Discards;
import dev.stayline.ground.git.snapshot.Authorship;
import dev.stayline.ground.git.snapshot.RecordedIgnores;
import dev.stayline.ground.git.snapshot.SessionWork;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.ground.git.snapshot.TurnRecorder;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.GitOperations.Blob;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.Omission;
import dev.stayline.protocol.operation.GitOperations.ReadBlob;
import dev.stayline.protocol.operation.GitOperations.ReadChanges;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** Reads what a session has changed, and what is uncommitted in its folder. Every method blocks. */
record SessionDiffs(Workspaces workspaces, SessionStorage storage) {
  /** What a worktree's turns changed can still be read after it has been removed. */
  Diff diff(ReadChanges request, Folders.Span span, Device device)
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
      return storage.reading(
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
   * Answers {@code git.diff}.
   *
   * @param work the session's, to tell its uncommitted changes from others'
   */
  Diff diff(Workspace workspace, ReadDiff request, Folders.Span work)
      throws IOException, InterruptedException {
    List<String> paths = workspace.forGit(request.paths());
    Diff diff =
        !Diffs.isOfWorkingFiles(request)
            ? Diffs.ofCommitOrIndex(workspace.repository(), request.commit(), paths)
            : storage.reading(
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
  private static Authorship authorship(
      Snapshots snapshots, Snapshots.Snapshot now, Folders.Span span)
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

  Discards discardsOf(String sessionId, Workspace workspace)
      throws IOException, InterruptedException {
    Path objects = storage.objectsOf(sessionId);
    return new Discards(
        storage.snapshotsOf(sessionId, workspace),
        objects.resolve("discards"),
        workspace::requireWritable);
  }

  /** The new side of an uncommitted change is in no object folder, but in the file itself. */
  Blob blob(ReadBlob request, Device device) throws IOException, InterruptedException {
    PinnedFolder place = workspaces.placeOf(new WorkspaceRef(request.sessionId(), null), device);
    boolean removed =
        place.source() != null
            && Files.notExists(Path.of(place.root()))
            && device.role() != Role.OBSERVER;
    try (Workspace workspace =
        workspaces.enter(removed ? PinnedFolder.pin(place.origin(), true, null) : place, device)) {
      byte[] bytes =
          storage.reading(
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
}
