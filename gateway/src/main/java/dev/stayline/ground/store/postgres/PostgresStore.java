package dev.stayline.ground.store.postgres;

import dev.stayline.ground.store.SessionHost;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoreChange;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.Connections;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.ground.store.sql.SqlStore;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.proof.VerifyingKey;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** One host's view of the shared database. */
public final class PostgresStore extends SqlStore implements SharedStore {
  private static final int READERS = 6;
  static final String KEYS =
      "SELECT public_key FROM hosts UNION SELECT public_key FROM former_keys";

  private final Postgres database;
  private final String boot = Ids.next();
  private final FencedWriter writer;
  private final ChangeLog changes;

  /** Its own, so that no amount of reading costs the lease. */
  private final Connections leasing;

  /**
   * Enrols this host in a prepared database, in place of any earlier run of it. It has no lease
   * yet.
   */
  public PostgresStore(Postgres database, String name, VerifyingKey key) {
    super(database.pool(READERS));
    this.database = database;
    this.leasing = database.pool(1);
    this.writer = new FencedWriter(database, boot);
    try {
      leasing.useOnce(
          "join",
          sql -> {
            endConnections(sql, "application_name = current_setting('application_name')");
            sql.transaction(() -> enrol(sql, database.hostId(), name, key, boot));
            return None.NONE;
          });
      this.changes = new ChangeLog(database, readers);
    } catch (StoreException e) {
      leasing.close();
      readers.close();
      throw e;
    }
  }

  /** Frees the locks that these connections hold. */
  private static void endConnections(Sql sql, String which) throws SQLException {
    sql.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user AND pid <> pg_backend_pid() AND "
            + which);
  }

  /** A host that is away gives up its name, as when a machine has been replaced. */
  static void enrol(Sql sql, String hostId, String name, VerifyingKey key, String boot)
      throws SQLException {
    sql.update(
        "INSERT INTO former_keys SELECT public_key FROM hosts WHERE id = ? AND public_key <> ? ON CONFLICT DO NOTHING",
        hostId,
        key.hex());
    sql.update(
        "UPDATE hosts SET name = name || '.' || id WHERE name = ? AND id <> ? AND lease_until <= clock_timestamp()",
        name,
        hostId);
    if (sql.execute("SELECT 1 FROM hosts WHERE name = ? AND id <> ?", name, hostId)) {
      throw new SQLException(
          "another running host is named '%s'. Set another name under [host]".formatted(name));
    }
    sql.update(
        """
        INSERT INTO hosts (id, name, public_key, version, boot) VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
        SET name = excluded.name, public_key = excluded.public_key, version = excluded.version, boot = excluded.boot, epoch = hosts.epoch + 1
        """,
        hostId,
        name,
        key.hex(),
        Release.VERSION,
        boot);
  }

  @Override
  public void commit(List<Write> writes) {
    committed(writer.commit(writes), writes);
  }

  @Override
  public long commitCount() {
    return read("SELECT commits FROM hosts WHERE id = ?", row -> row.getLong(1), hostId())
        .getFirst();
  }

  @Override
  public Optional<StoredSession> session(String sessionId) {
    writer.settle();
    return super.session(sessionId);
  }

  @Override
  public void settle() {
    writer.settle();
  }

  @Override
  protected String sessionsTable() {
    return "hosted_sessions";
  }

  @Override
  public String ownership() {
    return Postgres.OWN;
  }

  @Override
  protected SessionHost host(ResultSet session) throws SQLException {
    return new SessionHost(
        session.getString("host_name"),
        session.getString("host").equals(hostId()),
        session.getBoolean("host_live"));
  }

  @Override
  public String hostId() {
    return database.hostId();
  }

  @Override
  public String agreeOnText(String setting, String proposal) {
    String json = Json.MAPPER.writeValueAsString(proposal);
    readers.use(
        "write",
        sql ->
            sql.update("INSERT INTO settings VALUES (?, ?) ON CONFLICT DO NOTHING", setting, json));
    return Json.MAPPER.readValue(setting(setting).orElseThrow(), String.class);
  }

  @Override
  public boolean renew(Duration lease, String url, String fingerprint) {
    long committed = writer.lastCommit();
    return leasing.use(
        "reach",
        sql -> {
          // A host that froze in the middle of sending a statement is not caught by any timeout of
          // the server's.
          endConnections(
              sql,
              "xact_start < clock_timestamp() - interval '2 seconds' AND wait_event = 'ClientRead'"
                  + " AND application_name IN (SELECT 'stayline ' || id FROM hosts WHERE lease_until <= clock_timestamp())");
          List<Long> commits =
              sql.query(
                  """
                  UPDATE hosts SET lease_until = clock_timestamp() + ? * interval '1 millisecond', url = ?, fingerprint = ?
                  WHERE id = ? AND boot = ? AND commits >= ? RETURNING commits
                  """,
                  row -> row.getLong(1),
                  lease.toMillis(),
                  url,
                  fingerprint,
                  hostId(),
                  boot,
                  committed);
          for (long count : commits) {
            changes.trim(sql, count);
          }
          return !commits.isEmpty();
        });
  }

  @Override
  public void resign() {
    leasing.use(
        "write",
        sql ->
            sql.update(
                """
                WITH resigned AS (UPDATE hosts SET lease_until = '-infinity' WHERE id = ? AND boot = ? RETURNING id)
                DELETE FROM duties WHERE host IN (SELECT id FROM resigned)
                """,
                hostId(),
                boot));
  }

  @Override
  public void claimRooms() {
    leasing.use(
        "write",
        sql ->
            sql.update(
                """
                INSERT INTO duties VALUES ('rooms', ?) ON CONFLICT (name) DO UPDATE SET host = excluded.host
                WHERE duties.host IN (SELECT id FROM hosts WHERE lease_until <= clock_timestamp())
                """,
                hostId()));
  }

  @Override
  public List<StoredHost> hosts() {
    return read(
        """
        SELECT hosts.*, lease_until > clock_timestamp() AS live, id IN (SELECT host FROM draining) AS draining,
          id IN (SELECT host FROM duties WHERE name = 'rooms') AS keeps_rooms, processes, busy
        FROM hosts, LATERAL (
          SELECT count(process_id) AS processes, count(*) FILTER (WHERE state IN ('starting', 'running', 'requires-action')) AS busy
          FROM sessions WHERE host = hosts.id AND (process_id IS NOT NULL OR queued > 0)) AS load
        ORDER BY name
        """,
        row ->
            new StoredHost(
                row.getString("id"),
                row.getString("name"),
                row.getString("public_key"),
                row.getString("version"),
                row.getString("url"),
                row.getString("fingerprint"),
                row.getBoolean("live"),
                row.getBoolean("draining"),
                row.getBoolean("keeps_rooms"),
                row.getInt("processes"),
                row.getInt("busy")));
  }

  @Override
  public List<VerifyingKey> keys() {
    return read(KEYS, row -> new VerifyingKey(row.getString(1)));
  }

  @Override
  public Optional<String> hostOf(String sessionId) {
    return readOne("SELECT host FROM sessions WHERE id = ?", row -> row.getString(1), sessionId);
  }

  @Override
  public void readChanges(Consumer<List<StoreChange>> reader) {
    changes.read(reader);
  }

  @Override
  public void notifyHosts() {
    changes.notifyHosts();
  }

  @Override
  public void awaitNotification(Duration patience) {
    changes.awaitNotification(patience);
  }

  @Override
  public void close() {
    changes.close();
    writer.close();
    leasing.close();
    readers.close();
  }
}
