package dev.stayline.ground.store.postgres;

import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.Connections;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.ground.store.sql.SqlStore;
import dev.stayline.ground.store.sql.Tables;
import dev.stayline.ground.store.sqlite.SqliteStore;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.proof.VerifyingKey;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Moves everything between SQLite and PostgreSQL. */
public final class PostgresCopy {
  private static final String NEVER_RUN = "";

  private PostgresCopy() {}

  /**
   * Fills an empty database in one transaction, or replaces this home's earlier copy if no gateway
   * has run on that. All sessions become this host's.
   *
   * @param keys this host's first, and then those that have signed in its store before
   */
  public static void into(
      Postgres database, SqliteStore source, String hostName, List<VerifyingKey> keys) {
    try (Connections untimed = database.untimed()) {
      untimed.useOnce(
          "fill",
          to ->
              source.directly(from -> {
                from.snapshot(() -> to.transaction(() -> fill(to, from, database, hostName, keys)));
                return None.NONE;
              }));
    }
  }

  private static void fill(
      Sql to, Sql from, Postgres database, String hostName, List<VerifyingKey> keys)
      throws SQLException {
    clear(to, database, keys.getFirst());
    PostgresStore.enrol(to, database.hostId(), hostName, keys.getFirst(), NEVER_RUN);
    to.updateEach(
        "INSERT INTO former_keys VALUES (?)",
        keys.stream().skip(1).map(key -> List.of(key.hex())).toList());
    Tables.copy(from, to);
    for (String counter : List.of("sessions.key", "audit.id", "rooms.key", "room_lines.key")) {
      to.execute(
          "SELECT setval(pg_get_serial_sequence('%1$s', '%2$s'), max(%2$s)) FROM %1$s"
              .formatted((Object[]) counter.split("\\.")));
    }
  }

  private static void clear(Sql sql, Postgres database, VerifyingKey key) throws SQLException {
    sql.script("LOCK TABLE hosts");
    boolean inUse =
        sql.query(
                """
                SELECT EXISTS (SELECT FROM hosts WHERE lease_until > clock_timestamp())
                  OR (EXISTS (SELECT FROM hosts WHERE boot <> ? OR public_key <> ?)
                    AND (EXISTS (SELECT FROM sessions) OR EXISTS (SELECT FROM devices) OR EXISTS (SELECT FROM rooms)))
                """,
                row -> row.getBoolean(1),
                NEVER_RUN,
                key.hex())
            .getFirst();
    if (inUse) {
      throw new StoreException(
          database.settings()
              + " has sessions, devices, rooms or a running gateway already. Copy into an empty database, and let other hosts join afterwards",
          null);
    }
    sql.script(
        "TRUNCATE hosts, draining, former_keys, duties, changes, deleted_sessions, search_progress, search_passages, "
            + Tables.names());
  }

  /** Opens the database for reading only, without joining as a host. */
  public static Store reader(Postgres database) {
    return new SqlStore(database.untimed()) {
      @Override
      public void commit(List<Write> writes) {
        throw new UnsupportedOperationException("Only a host writes");
      }

      @Override
      public long commitCount() {
        return 0;
      }

      @Override
      public String ownership() {
        return Postgres.OWN;
      }
    };
  }

  /**
   * Fills a new SQLite store with the database as it is at one moment, and returns the hosts'
   * public keys.
   */
  public static List<VerifyingKey> outOf(Postgres database, SqliteStore target) {
    List<VerifyingKey> keys = new ArrayList<>();
    try (Connections untimed = database.untimed()) {
      return untimed.useOnce(
          "read",
          from ->
              target.directly(to -> {
                if (Postgres.formatOf(from) != Postgres.FORMAT) {
                  throw new StoreException(
                      "no gateway of this version has run on " + database.settings(), null);
                }
                from.snapshot(() -> {
                  keys.addAll(
                      from.query(PostgresStore.KEYS, row -> new VerifyingKey(row.getString(1))));
                  to.transaction(() -> Tables.copy(from, to));
                });
                return keys;
              }));
    }
  }
}
