package dev.stayline.boot;

import static java.util.stream.Collectors.joining;

import dev.stayline.ground.store.CommitRecord;
import dev.stayline.ground.store.LostEvents;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoredLoss;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.SqlStore;
import dev.stayline.protocol.text.OneLine;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What this gateway has committed and the store lacks, as far as its own record tells. Blocks. */
record LostCommits(SqlStore store, List<CommitRecord.Entry> missing) {
  private static final int DETAILS_TOLD = 20;

  /** Lists the sessions of which the store has nothing left, from this loss and earlier ones. */
  List<String> sessions() {
    return Stream.concat(
            StoredLoss.in(store).stream().flatMap(earlier -> earlier.sessions().stream()),
            missing.stream()
                .filter(entry -> entry.kind() == CommitRecord.Kind.EVENTS)
                .map(CommitRecord.Entry::id))
        .distinct()
        .filter(id -> store.session(id).isEmpty())
        .toList();
  }

  long lastEventOf(String sessionId) {
    return missing.stream()
        .filter(entry -> entry.id().equals(sessionId))
        .mapToLong(CommitRecord.Entry::seq)
        .max()
        .orElse(0);
  }

  String cause() {
    return "The store has lost commits (%d of this gateway's, the last made at %s): %s"
        .formatted(
            missing.getLast().commit() - store.commitCount(),
            missing.getLast().at().truncatedTo(ChronoUnit.SECONDS),
            store instanceof SharedStore
                ? "the database has gone back to an earlier state"
                : "stayline.db-wal was lost or cut, or stayline.db is an older copy");
  }

  /** Says what the remembered commits did, with what bears on access first. */
  List<String> details() {

    List<String> all =
        missing.stream()
            .sorted(Comparator.comparing(entry -> entry.kind() == CommitRecord.Kind.EVENTS))
            .map(entry -> Map.entry(entry.kind(), entry.id()))
            .distinct()
            .flatMap(each -> Stream.ofNullable(describe(each.getKey(), each.getValue())))
            .toList();
    return all.size() <= DETAILS_TOLD
        ? all
        : Stream.concat(
                all.stream().limit(DETAILS_TOLD),
                Stream.of("And %d more".formatted(all.size() - DETAILS_TOLD)))
            .toList();
  }

  private @Nullable String describe(CommitRecord.Kind kind, String id) {
    return switch (kind) {
      case EVENTS -> lostEvents(id);
      case SESSION_DELETED -> "Lost: the deletion of the session " + id;
      case DEVICE_ENDED, DEVICE_REVOKED ->
          "Lost, and made again on recovering: the revocation of the device "
              + id
              + store.devices().stream()
                  .filter(device -> device.id().equals(id))
                  .map(device -> " (" + OneLine.of(device.name()) + ")")
                  .collect(joining());
      case SETTING -> "Lost: a change to the %s settings".formatted(id);
      case OTHER -> null;
    };
  }

  private @Nullable String lostEvents(String sessionId) {
    long lost = lastEventOf(sessionId);
    long kept = store.session(sessionId).map(stored -> stored.row().summary().lastSeq()).orElse(0L);
    if (kept == 0) {
      return "Lost: the whole session " + sessionId;
    }
    // Another host may have made the jump already.
    kept =
        store
            .batchWith(sessionId, lost)
            .filter(batch -> batch.lastSeq() - batch.firstSeq() + 1 >= LostEvents.SHORTEST_JUMP)
            .map(jump -> jump.firstSeq() - 1)
            .orElse(kept);
    return lost > kept
        ? "Lost: events %d to %d of the session %s".formatted(kept + 1, lost, sessionId)
        : null;
  }

  /** Makes the lost revocations again, and counts on from the last lost commit. */
  List<Write> writes() {
    List<Write> writes = new ArrayList<>();
    for (CommitRecord.Entry entry : missing) {
      switch (entry.kind()) {
        case DEVICE_REVOKED ->
            writes.add(new Write.RevokeDevice(entry.id(), entry.at(), entry.spared()));
        case DEVICE_ENDED -> writes.add(new Write.EndDevice(entry.id(), entry.at()));
        default -> {}
      }
    }
    if (!missing.isEmpty()) {
      writes.add(new Write.CountCommitsFrom(missing.getLast().commit()));
    }
    return writes;
  }
}
