package dev.stayline.boot;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.access.Device;
import dev.stayline.feature.history.SearchIndex;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.process.Supervisor;
import dev.stayline.ground.store.CommitRecord;
import dev.stayline.ground.store.LostEvents;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredLoss;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.SqlStore;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.OneLine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Notices a store that has lost commits, and lets one go on from an earlier state, be that after
 * such a loss or after a restore. Going on is one commit. It suspends every device, and makes every
 * session's numbers jump beyond any that a client can have seen. All of this blocks, and runs while
 * the home is locked and before its journal has started.
 */
public final class Recovery implements AutoCloseable {

  private static final int MAX_ATTEMPTS = 10;

  /** What {@code stayline recover} did. It has no {@code loss} if nothing was lost. */
  public record Outcome(@Nullable StoredLoss loss, List<String> faults) {}

  private final Home home;
  private final SqlStore store;
  private final CommitRecord record;

  private final LostCommits lost;

  private long lastLoss;

  Recovery(Home home, SqlStore store) throws IOException {
    this.home = home;
    this.store = store;
    lastLoss = StoredLoss.in(store).map(StoredLoss::at).orElse(0L);
    long stored = store.commitCount();
    record =
        new CommitRecord(
            store instanceof SharedStore shared
                ? home.folder().resolve("commits." + shared.hostId())
                : home.path(HomeEntry.COMMITS));
    try {
      lost = new LostCommits(store, record.after(stored));
    } catch (IOException e) {
      record.close();
      throw e;
    }
    store.onCommit((number, writes) -> record.note(number, lastLoss, writes));
  }

  /** Accepts the loss of commits. Being able to open the home is the only permission needed. */
  public static Outcome accept(Home home) throws IOException, ConfigException {
    if (!Files.exists(home.path(HomeEntry.DATABASE)) && HostIdentity.of(home).isEmpty()) {
      throw new IOException(
          "There is no store to recover in %s. `stayline restore` makes a home from a backup"
              .formatted(home.folder()));
    }
    try (LockedHome owned = LockedHome.take(home)) {
      Config config = Features.readConfig(home.configFile());
      Storage.unpackLibrariesInto(owned.scratch());
      try (Storage storage = Storage.open(home, config.store(), config);
          Recovery recovery = new Recovery(home, storage.store())) {
        if (!recovery.isUnaccepted()) {
          return new Outcome(null, List.of());
        }
        StoredLoss loss =
            recovery.continueFromEarlierState(recovery.lost.cause(), owned, storage.index());
        // Other hosts may be writing to a shared store, and PostgreSQL leaves no half of a log
        // applied.
        return new Outcome(
            loss,
            storage.store() instanceof SharedStore
                ? List.of()
                : StoreCheck.of(storage.store(), home).faults());
      }
    }
  }

  /** Another host may have accepted the same loss already. */
  private boolean isUnaccepted() {
    return !lost.missing().isEmpty() && lost.missing().getLast().lastLoss() >= lastLoss;
  }

  /**
   * Refuses a store that has lost commits, so that the user can still put the missing file back.
   */
  void requireNoLostCommits() throws IOException {
    if (isUnaccepted()) {
      throw new IOException(
          "%s\n%s Otherwise `stayline recover` goes on without them: it ends the running agents, and suspends every device until you reinstate it"
              .formatted(
                  new StoredLoss(0, lost.cause(), lost.details(), List.of()).describe(),
                  store instanceof SharedStore
                      ? "If a copy of the database has them, use that."
                      : "If you have the whole stayline.db-wal, put it back."));
    }
  }

  /** Readies the store for a gateway that is starting. */
  void prepare(LockedHome owned, SearchIndex index) throws IOException {
    requireNoLostCommits();
    Path mark = home.path(HomeEntry.RESTORED);
    if (Files.exists(mark)) {
      continueFromEarlierState(
          "The store was restored from a backup of " + OneLine.of(Files.readString(mark)),
          owned,
          index);
      Files.delete(mark);
      Backups.sync(home.folder());
    } else if (!lost.missing().isEmpty()) {
      endAgents(owned);
      commitRetrying(() -> {
        StoredLoss earlier = StoredLoss.in(store).orElseThrow();
        List<Write> writes = new ArrayList<>(lost.writes());
        List<String> details =
            Stream.concat(earlier.details().stream(), lost.details().stream()).distinct().toList();
        writes.add(put(new StoredLoss(earlier.at(), earlier.cause(), details, lost.sessions())));
        return writes;
      });
    }
    new LossWarning(store).log();
  }

  private StoredLoss continueFromEarlierState(String cause, LockedHome owned, SearchIndex index)
      throws IOException {
    endAgents(owned);
    long remembered = lost.missing().isEmpty() ? 0 : lost.missing().getLast().lastLoss();
    StoredLoss loss =
        new StoredLoss(
            Math.max(System.currentTimeMillis(), Math.max(lastLoss, remembered) + 1),
            cause,
            lost.details(),
            lost.sessions());
    lastLoss = loss.at();
    commitRetrying(() -> {
      List<Write> writes = new ArrayList<>(lost.writes());
      writes.add(new Write.SuspendDevices());
      writes.add(put(loss));
      writes.add(Device.LOCAL.audit("store.recovered", null, null, cause));
      store.forEachSession(session ->
          store
              .session(session.sessionId())
              .ifPresent(stored -> {
                unindexIfAhead(index, stored.row().summary());
                writes.add(jump(stored.row(), loss));
              }));
      return writes;
    });
    return loss;
  }

  /** The agents' spools are ahead of the store, so the gateway would repeat or skip their lines. */
  private static void endAgents(LockedHome owned) throws IOException {
    // Their sign-ins may be of devices that this store has never known, and so cannot revoke.
    Files.deleteIfExists(owned.spools().resolveSibling(HomeEntry.PREVIEWS.fileName()));
    Supervisor.endAll(owned.spools());
    Trees.delete(owned.spools());
  }

  /** Once the numbers have jumped, the indexer could not tell that it has lost events. */
  private static void unindexIfAhead(SearchIndex index, SessionSummary session) {
    if (index
        .progress(session.sessionId())
        .filter(progress -> progress.lastSeq() > session.lastSeq())
        .isPresent()) {
      index.remove(session.sessionId());
    }
  }

  /** A host that has lost nothing of its own may be writing meanwhile. */
  private void commitRetrying(Supplier<List<Write>> writes) {
    for (int attempt = 1; ; attempt++) {
      try {
        store.commit(writes.get());
        return;
      } catch (StoreException.Conflict conflict) {
        if (attempt == MAX_ATTEMPTS) {
          throw new StoreException(
              conflict.getMessage() + ". Stop the other hosts, and try again", conflict);
        }
      }
    }
  }

  private Write put(StoredLoss loss) {
    return new Write.PutSetting(
        StoredLoss.SETTING,
        store.setting(StoredLoss.SETTING).orElse(null),
        Json.MAPPER.writeValueAsString(loss));
  }

  /**
   * The new number is the time in microseconds. No session has made events faster than that rises,
   * so it is beyond every lost one, also when one backup is restored twice.
   */
  private Write jump(SessionRow row, StoredLoss loss) {
    String id = row.summary().sessionId();
    long last = row.summary().lastSeq();
    long lastLost = lost.lastEventOf(id);
    long seq = Math.max(loss.at() * 1000, Math.max(last, lastLost) + LostEvents.SHORTEST_JUMP);
    String message =
        loss.cause()
            + (lastLost > last
                ? ". This session's events %d to %d are gone.".formatted(last + 1, lastLost)
                : ". If anything happened in this session after %s, it is gone."
                    .formatted(row.summary().updatedAt()));
    EventsLost data = new EventsLost(last, message);
    Chain chain = new Chain(row.head());
    EventBatch.Builder event = new EventBatch.Builder(chain);
    event.add(
        new Event(
            seq,
            Instant.ofEpochMilli(loss.at()).toString(),
            EventTypes.nameOf(data),
            null,
            null,
            null,
            RawJson.of(data)));
    return new Write.Jump(
        id, new EventBatch(last + 1, seq, requireNonNull(event.build()).lines()), chain.head());
  }

  @Override
  public void close() throws IOException {
    record.close();
  }
}
