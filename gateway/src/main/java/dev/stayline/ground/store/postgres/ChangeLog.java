package dev.stayline.ground.store.postgres;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.store.StoreChange;
import dev.stayline.ground.store.sql.Connections;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/**
 * Reads the other hosts' notes. A host commits one transaction at a time and numbers them, so a
 * cursor for each host misses nothing.
 */
final class ChangeLog implements AutoCloseable {
  private static final int PAGE = 1000;
  private static final int KEPT = 20_000;

  private record Entry(String host, long n, String notes) {}

  private final String hostId;
  private final Connections readers;
  private final Connections listener;
  private final Connections notifier;
  private final Map<String, Long> cursors = new HashMap<>();
  private volatile long trimmedTo;

  /** Starts from what is stored now. */
  ChangeLog(Postgres database, Connections readers) {
    this.hostId = database.hostId();
    this.readers = readers;
    this.listener = after(database, "LISTEN stayline");
    // Apart from the commit, where NOTIFY would make all hosts take turns at syncing.
    this.notifier = after(database, "SET synchronous_commit = off");
    readers
        .use(
            "read",
            sql ->
                sql.query(
                    "SELECT id, commits FROM hosts",
                    row -> Map.entry(row.getString(1), row.getLong(2))))
        .forEach(host -> cursors.put(host.getKey(), host.getValue()));
  }

  private static Connections after(Postgres database, String statement) {
    return new Connections(
        database.settings().toString(),
        1,
        () -> {
          Sql sql = database.connect();
          sql.script(statement);
          return sql;
        });
  }

  synchronized void read(Consumer<List<StoreChange>> reader) {
    for (List<Entry> page = nextPage();
        !page.isEmpty();
        page = page.size() < PAGE ? List.of() : nextPage()) {
      Map<String, Long> reached = new HashMap<>(cursors);
      List<StoreChange> changes = new ArrayList<>();
      for (Entry entry : page) {
        if (entry.n() != requireNonNullElse(reached.put(entry.host(), entry.n()), 0L) + 1) {
          changes.add(new StoreChange.Missed());
        }
        ChangeNotes.read(entry.notes()).forEach(changes::add);
      }
      reader.accept(changes);
      cursors.putAll(reached);
    }
  }

  private List<Entry> nextPage() {
    String after = Json.MAPPER.writeValueAsString(cursors);
    return readers.use(
        "read",
        sql ->
            sql.query(
                """
                SELECT host, n, notes FROM hosts, LATERAL (
                  SELECT * FROM changes WHERE host = hosts.id AND n > coalesce((?::jsonb ->> hosts.id)::bigint, 0) ORDER BY n LIMIT ?) AS later
                WHERE hosts.id <> ? ORDER BY host, n
                """,
                row -> new Entry(row.getString(1), row.getLong(2), row.getString(3)),
                after,
                PAGE,
                hostId));
  }

  /** Drops this host's old notes. */
  void trim(Sql sql, long commits) throws SQLException {
    if (commits - KEPT > trimmedTo + PAGE) {
      sql.update(
          "DELETE FROM changes WHERE host = ? AND n > ? AND n <= ?",
          hostId,
          trimmedTo,
          commits - KEPT);
      trimmedTo = commits - KEPT;
    }
  }

  void notifyHosts() {
    notifier.use("notify", sql -> sql.execute("SELECT pg_notify('stayline', ?)", hostId));
  }

  void awaitNotification(Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    listener.useOnce(
        "listen to",
        sql -> {
          for (long left;
              (left = TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime())) > 0; ) {
            PGNotification[] heard = notifications(sql, (int) left);
            if (heard != null
                && Arrays.stream(heard).anyMatch(each -> !each.getParameter().equals(hostId))) {
              break;
            }
          }
          return None.NONE;
        });
  }

  private static PGNotification @Nullable [] notifications(Sql sql, int patienceMillis)
      throws SQLException {
    try {
      return sql.unwrap(PGConnection.class).getNotifications(patienceMillis);
    } catch (SQLException e) {
      // Here the driver does not close a connection that has broken.
      sql.close();
      throw e;
    }
  }

  @Override
  public void close() {
    listener.close();
    notifier.close();
  }
}
