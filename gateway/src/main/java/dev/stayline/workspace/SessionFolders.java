package dev.stayline.workspace;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.access.Device;
import dev.stayline.config.Limit;
import dev.stayline.config.Limits;
import dev.stayline.disk.Place;
import dev.stayline.disk.Trees;
import dev.stayline.git.Git;
import dev.stayline.git.Snapshots;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.ReadChanges;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.session.Folders;
import dev.stayline.store.Store;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What the gateway keeps on disk for each session: snapshots of its folder, and the attachments
 * that had to become files.
 */
public final class SessionFolders implements Folders {
  private static final Logger LOG = System.getLogger(SessionFolders.class.getName());
  private static final int LISTED_FILES = 100;

  private final Path folder;
  private final Workspaces workspaces;
  private final Git git;
  private final Jobs jobs;
  private final Duration patience;

  public SessionFolders(Path folder, Workspaces workspaces, Git git, Jobs jobs, Limits limits) {
    this.folder = folder;
    this.workspaces = workspaces;
    this.git = git;
    this.jobs = jobs;
    this.patience = Duration.ofMillis(limits.millis(Limit.SNAPSHOT_WITHIN));
  }

  @Override
  public boolean isTracked(Place place) {
    return place.isInRepository();
  }

  @Override
  public CompletableFuture<Survey> survey(String sessionId, Place place, @Nullable String before) {
    return jobs.run(
        "session " + sessionId,
        place.root(),
        patience,
        () -> {
          try (Workspace workspace = workspaces.enter(place, Device.LOCAL)) {
            Snapshots snapshots =
                new Snapshots(workspace.repository(), objectsOf(sessionId), List.of());
            String now = snapshots.take();
            Diff diff =
                before == null || before.equals(now)
                    ? new Diff(List.of(), false)
                    : snapshots.compare(before, now, null, false);
            return new Survey(
                now,
                diff.files().stream().limit(LISTED_FILES).toList(),
                diff.truncated() || diff.files().size() > LISTED_FILES);
          }
        });
  }

  /** Blocks. What a worktree's turns changed can still be read after it has been removed. */
  public Diff diff(ReadChanges request, Span span, Device device)
      throws IOException, InterruptedException {
    Place place = workspaces.placeOf(new WorkspaceRef(request.sessionId(), null), device);
    String source = Files.exists(Path.of(place.root())) ? null : place.source();
    Path scratch = git.temporaryFolder();
    try (Workspace workspace =
        workspaces.enter(source == null ? place : Place.pin(source, true, null), device)) {
      Snapshots snapshots =
          new Snapshots(workspace.repository(), scratch, List.of(objectsOf(request.sessionId())));
      if (span.from() == null) {
        return new Diff(List.of(), false);
      }
      String to =
          span.open() && source == null
              ? snapshots.take()
              : requireNonNullElse(span.to(), span.from());
      return snapshots.compare(span.from(), to, workspace.forGit(request.paths()), true);
    } finally {
      Trees.delete(scratch);
    }
  }

  private Path objectsOf(String sessionId) {
    return folder.resolve(sessionId).resolve("objects");
  }

  @Override
  public Path keep(String sessionId, String name, byte[] content) throws IOException {
    String hash = HexFormat.of().formatHex(Chain.sha256().digest(content), 0, 8);
    String safe = name.replaceAll("[^\\p{L}\\p{N}._-]+", "_");
    safe =
        safe.substring(
            safe.offsetByCodePoints(0, Math.max(0, safe.codePointCount(0, safe.length()) - 50)));
    return Files.write(
        Files.createDirectories(folder.resolve(sessionId).resolve("attachments"))
            .resolve(hash + "-" + safe),
        content);
  }

  /** Renames at once, since the id may be used again, and deletes later. */
  public void sessionDeleted(String sessionId) {
    Path own = folder.resolve(sessionId);
    Path discarded = folder.resolve("." + Ids.next());
    if (own.toFile().renameTo(discarded.toFile())) {
      clear(() -> List.of(discarded));
    }
  }

  /** Deletes what a crash left of deleted sessions. */
  public void sweep(Store store) {
    clear(() ->
        Trees.children(folder).stream()
            .filter(own -> store.session(own.getFileName().toString()).isEmpty())
            .toList());
  }

  private void clear(Jobs.Work<List<Path>> unwanted) {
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
