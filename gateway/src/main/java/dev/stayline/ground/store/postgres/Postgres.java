package dev.stayline.ground.store.postgres;

import dev.stayline.ground.config.StoreSettings;
import dev.stayline.ground.store.sql.Connections;
import dev.stayline.ground.store.sql.Formats;
import dev.stayline.ground.store.sql.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Properties;

/** Connects to the database as one host, and keeps its schema up to date. */
public record Postgres(StoreSettings settings, String hostId, Duration lease) {
  static final int FORMAT = 5;

  /** Holds for the rows of the host that the connection was made for. */
  static final String OWN = "host = current_setting('stayline.host')";

  /** For a running gateway: a server that has gone silent counts as away after this. */
  private static final int SILENCE_SECONDS = 30;

  public Connections pool(int size) {
    return new Connections(settings.toString(), size, this::connect);
  }

  Sql connect() throws SQLException {
    // A host that is paused inside a transaction must not keep its locks past its lease.
    return connect("stayline " + hostId, SILENCE_SECONDS, lease);
  }

  /** Returns a connection with no timeouts, for migrations and copies. */
  Connections untimed() {
    return new Connections(settings.toString(), 1, () -> connect("stayline", 0, Duration.ZERO));
  }

  private Sql connect(String application, int silenceSeconds, Duration idleInTransaction)
      throws SQLException {
    Properties properties = new Properties();
    properties.put("connectTimeout", "5");
    properties.put("tcpKeepAlive", "true");
    properties.put("socketTimeout", Integer.toString(silenceSeconds));
    properties.put("logServerErrorDetail", "false");
    properties.putAll(settings.properties());
    properties.put("ApplicationName", application);
    Connection connection =
        new org.postgresql.Driver().connect("jdbc:postgresql://" + settings.address(), properties);
    if (connection == null) {
      throw new SQLException("the driver cannot read this address");
    }
    Sql sql = new Sql(connection, Sql.Dialect.POSTGRES);
    try {
      sql.execute(
          """
          SELECT set_config('stayline.host', ?, false), set_config('idle_in_transaction_session_timeout', ?, false), set_config('jit', 'off', false),
            set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)
          """,
          hostId,
          Long.toString(idleInTransaction.toMillis()));
      return sql;
    } catch (SQLException e) {
      sql.close();
      throw e;
    }
  }

  /** Makes or upgrades the tables, one host at a time. A newer schema is refused untouched. */
  static void migrate(Sql sql) throws SQLException {
    if (!sql.query("SHOW server_encoding", row -> row.getString(1)).contains("UTF8")) {
      throw new SQLException(
          "its encoding is not UTF8. Make one with `createdb --encoding UTF8 --template template0`");
    }
    sql.transaction(() -> {
      sql.execute("SELECT pg_advisory_xact_lock(hashtext('stayline'))");
      int found = formatOf(sql);
      if (found > 0 && found < FORMAT) {
        requireAlone(sql);
      }
      for (int version = found + 1; version <= FORMAT; version++) {
        sql.script(Formats.script(Postgres.class, version));
        sql.update("UPDATE stayline SET format = ?", version);
      }
    });
  }

  /** A host of the earlier version would misread what this one writes. */
  private static void requireAlone(Sql sql) throws SQLException {
    List<String> others =
        sql.query(
            "SELECT name FROM hosts WHERE lease_until > clock_timestamp() AND id <> current_setting('stayline.host') ORDER BY name",
            row -> row.getString(1));
    if (!others.isEmpty()) {
      throw new SQLException(
          "it needs an upgrade, and an earlier version still runs on %s. Stop every host's gateway, and then start them with this version. Their agents keep running"
              .formatted(String.join(", ", others)));
    }
  }

  /** Returns 0 for a database that has no tables of ours. */
  static int formatOf(Sql sql) throws SQLException {
    boolean made =
        sql.execute(
            "SELECT 1 FROM pg_tables WHERE tablename = 'stayline' AND schemaname = current_schema()");
    int found = made ? (int) sql.number("SELECT format FROM stayline") : 0;
    Formats.requireReadable(found, FORMAT);
    return found;
  }

  /** Makes or upgrades the tables, and returns what tells this database from any other. */
  public String prepare() {
    try (Connections untimed = untimed()) {
      return untimed.useOnce(
          "open",
          sql -> {
            migrate(sql);
            return idOf(sql);
          });
    }
  }

  /** Returns the same, if the tables have been made, and changes nothing. */
  public Optional<String> identify() {
    try (Connections untimed = untimed()) {
      return untimed.useOnce(
          "open", sql -> formatOf(sql) == 0 ? Optional.empty() : Optional.of(idOf(sql)));
    }
  }

  private static String idOf(Sql sql) throws SQLException {
    return sql.query("SELECT id FROM stayline", row -> row.getString(1)).getFirst();
  }
}
