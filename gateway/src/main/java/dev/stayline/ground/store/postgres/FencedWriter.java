package dev.stayline.ground.store.postgres;

import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.Connections;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.ground.store.sql.SqlWriter;
import dev.stayline.protocol.operation.None;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One host's commits. Each begins by counting itself in the host's row under the host's epoch,
 * which rises with every new connection. So a commit whose outcome was lost with its connection has
 * either landed before anything later, or never will.
 */
final class FencedWriter extends SqlWriter implements AutoCloseable {
  private static final String LOCK_NOT_AVAILABLE = "55P03";
  private static final String DEADLOCK = "40P01";

  private final Postgres database;
  private final String boot;
  private final Connections connection;
  private final ChangeNotes notes = new ChangeNotes();

  // Guarded by having the one connection.
  private long epoch;
  private boolean committing;

  private volatile boolean inDoubt;
  private volatile long lastCommit;

  FencedWriter(Postgres database, String boot) {
    super(Postgres.OWN);
    this.database = database;
    this.boot = boot;
    this.connection = new Connections(database.settings().toString(), 1, this::connect);
  }

  private Sql connect() throws SQLException {
    if (committing) {
      committing = false;
      throw new SQLException("the connection broke during a commit");
    }
    Sql sql = database.connect();
    try {
      // Waiting long on a paused host's lock would cost this host its own lease.
      sql.script("SET lock_timeout = " + database.lease().dividedBy(8).toMillis());
      epoch =
          sql
              .query(
                  "UPDATE hosts SET epoch = epoch + 1 WHERE id = ? AND boot = ? RETURNING epoch",
                  row -> row.getLong(1),
                  database.hostId(),
                  boot)
              .stream()
              .findFirst()
              .orElseThrow(FencedWriter::superseded);
      inDoubt = false;
      return sql;
    } catch (SQLException e) {
      sql.close();
      throw e;
    }
  }

  private static SQLException superseded() {
    return new SQLException("another gateway has started with this host's identity");
  }

  /**
   * A connection that turns out to be dead is replaced, unless the commit may have gone through on
   * it.
   *
   * @return the commit's number
   */
  long commit(List<Write> writes) {
    AtomicLong number = new AtomicLong();
    connection.use(
        "write",
        sql -> {
          try {
            sql.transaction(() -> {
              number.set(count(sql, writes));
              applyOrConflict(sql, writes);
              committing = true;
            });
            committing = false;
            return None.NONE;
          } catch (SQLException | RuntimeException | Error e) {
            notes.forget();
            committing &= sql.isClosed();
            inDoubt |= committing;
            throw e;
          }
        });
    lastCommit = number.get();
    return number.get();
  }

  private long count(Sql sql, List<Write> writes) throws SQLException {
    List<Long> counted =
        sql.query(
            """
            WITH counted AS (UPDATE hosts SET commits = commits + 1 WHERE id = ? AND epoch = ? RETURNING id, commits)
            INSERT INTO changes SELECT id, commits, ? FROM counted RETURNING n
            """,
            row -> row.getLong(1),
            database.hostId(),
            epoch,
            notes.of(writes));
    if (counted.isEmpty()) {
      sql.close();
      throw superseded();
    }
    if (counted.getFirst() <= lastCommit) {
      throw new SQLException(
          "it has gone back to an earlier state, and lacks commits of this host");
    }
    return counted.getFirst();
  }

  /** Returns the number of the last commit that is known to have landed, or 0 before the first. */
  long lastCommit() {
    return lastCommit;
  }

  private void applyOrConflict(Sql sql, List<Write> writes) throws SQLException {
    try {
      apply(sql, writes);
    } catch (SQLException e) {
      if (Set.of(LOCK_NOT_AVAILABLE, DEADLOCK).contains(String.valueOf(e.getSQLState()))) {
        throw new StoreException.Conflict(
            "another host is in the middle of changing the same thing");
      }
      throw e;
    }
  }

  /** Returns once no earlier commit can still land, so that what is read next is final. */
  void settle() {
    if (inDoubt) {
      connection.use("read", _ -> None.NONE);
    }
  }

  @Override
  protected void countCommitsFrom(Sql sql, long count) throws SQLException {
    sql.update(
        "UPDATE hosts SET commits = greatest(commits, ?) WHERE id = ?",
        count + 1,
        database.hostId());
    // The other hosts find a hole in this one's changes, and so read everything again.
    sql.update("DELETE FROM changes WHERE host = ?", database.hostId());
  }

  @Override
  protected void share(Sql sql, Write.Shared write) throws SQLException {
    switch (write) {
      case Write.Joined _ -> {}
      case Write.SetDraining(String hostId, boolean draining) ->
          sql.update(
              draining
                  ? "INSERT INTO draining VALUES (?) ON CONFLICT DO NOTHING"
                  : "DELETE FROM draining WHERE host = ?",
              hostId);
      case Write.TakeOver(String sessionId) -> {
        int taken =
            sql.update(
                """
                UPDATE sessions SET host = ? WHERE id = ? AND (process_id IS NULL
                  OR host IN (SELECT id FROM hosts WHERE lease_until <= clock_timestamp()))
                """,
                database.hostId(),
                sessionId);
        if (taken == 0) {
          throw new StoreException.Conflict("the session has a process on a live host");
        }
      }
    }
  }

  @Override
  protected void requireDuty(Sql sql, String duty) throws SQLException {
    if (!sql.execute(
        "SELECT 1 FROM duties WHERE name = ? AND " + Postgres.OWN + " FOR SHARE", duty)) {
      throw new StoreException.Conflict("another host has taken over the " + duty);
    }
  }

  @Override
  public void close() {
    connection.close();
  }
}
