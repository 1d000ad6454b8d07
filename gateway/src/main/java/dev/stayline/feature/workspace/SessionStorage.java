package dev.stayline.feature.workspace;

import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the gateway keeps on disk for each session: snapshots of its folder, which are private, and
 * the attachments that had to become files, which its agent reads.
 */
public final class SessionStorage {
  private static final Logger LOG = System.getLogger(SessionStorage.class.getName());

  private final Path snapshotFolders;
  private final Path sessionFolders;
  private final Git git;
  private final Jobs jobs;

  SessionStorage(Home home, Git git, Jobs jobs) {
    this.snapshotFolders = home.path(HomeEntry.SNAPSHOTS);
    this.sessionFolders = home.path(HomeEntry.SESSIONS);
    this.git = git;
    this.jobs = jobs;
  }

  public interface SnapshotTask<T> {
    T run(Snapshots snapshots) throws IOException, InterruptedException;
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

  Path objectsOf(String sessionId) {
    return snapshotFolders.resolve(sessionId);
  }

  Path saveAttachment(String sessionId, String name, byte[] content) throws IOException {
    String hash = HexFormat.of().formatHex(Chain.sha256().digest(content), 0, 8);
    String safe = Excerpt.end(name.replaceAll("[^\\p{L}\\p{N}._-]+", "_"), 50);

    return Files.write(
        Files.createDirectories(sessionFolders.resolve(sessionId).resolve("attachments"))
            .resolve(hash + "-" + safe),
        content);
  }

  /** Renames at once, since the id may be used again, and deletes later. */
  void sessionDeleted(String sessionId) {
    for (Path folder : List.of(snapshotFolders, sessionFolders)) {
      Path discarded = folder.resolve("." + Ids.next());
      if (folder.resolve(sessionId).toFile().renameTo(discarded.toFile())) {
        clear(folder, () -> List.of(discarded));
      }
    }
  }

  /** Deletes what a crash left of deleted sessions. */
  void sweep(Store store) {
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
