package dev.stayline.feature.workspace;

import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.snapshot.FolderStamp;
import dev.stayline.protocol.event.EventData;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;

/**
 * The last snapshots of the sessions that worked last, for as long as their folders stay as they
 * were. Thread-safe.
 */
final class LatestSnapshots {
  private static final int MAX_SESSIONS = 256;

  /** Its stamp is made afterwards, so that nobody waits for that. */
  private record Latest(
      PinnedFolder place,
      EventData.TurnFiles files,
      CompletableFuture<Optional<FolderStamp>> stamp) {
    Optional<FolderStamp> stampIfMade() {
      return stamp.getNow(Optional.empty());
    }
  }

  /** By session, oldest first. Guarded by this. */
  private final SequencedMap<String, Latest> latest = new LinkedHashMap<>();

  /** Returns the stamp, which no longer fails. */
  CompletableFuture<Optional<FolderStamp>> remember(
      String sessionId,
      PinnedFolder place,
      EventData.TurnFiles files,
      CompletableFuture<Optional<FolderStamp>> stamp) {
    Latest entry = new Latest(place, files, stamp.exceptionally(_ -> Optional.empty()));
    synchronized (this) {
      latest.putLast(sessionId, entry);
    }
    var _ = entry.stamp().thenRun(this::trim);
    return entry.stamp();
  }

  private synchronized void trim() {
    while (latest.size() > MAX_SESSIONS
        || latest.values().stream()
                .flatMap(each -> each.stampIfMade().stream())
                .mapToInt(FolderStamp::size)
                .sum()
            > FolderStamp.MAX_PATHS) {
      latest.pollFirstEntry();
    }
  }

  /** Blocks. */
  Optional<EventData.TurnFiles> ifStillTrue(String sessionId, PinnedFolder place) {
    Latest known;
    synchronized (this) {
      known = latest.get(sessionId);
    }
    return Optional.ofNullable(known)
        .filter(each ->
            each.place().equals(place) && each.stampIfMade().filter(FolderStamp::holds).isPresent())
        .map(Latest::files);
  }

  /** The stamp may no longer hold. It is empty for a folder that cannot be stamped. */
  synchronized Optional<CompletableFuture<Optional<FolderStamp>>> stampOf(
      String sessionId, PinnedFolder place) {
    return Optional.ofNullable(latest.get(sessionId))
        .filter(known -> known.place().equals(place))
        .map(Latest::stamp);
  }

  synchronized void forget(String sessionId) {
    latest.remove(sessionId);
  }
}
