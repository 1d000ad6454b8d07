package dev.stayline.ground.store.sql;

import dev.stayline.ground.store.StoreException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;

/**
 * A few connections, each made when it is first needed and again when it has broken. Thread-safe.
 *
 * <p>HikariCP 7.1 is not used, because it connects on a thread of its own. With the database away,
 * each read held its thread for 255 ms (0.5 ms here), and after an outage of 6 s reads went on
 * failing for 3.6 s more. It also added 85 ms to the first read.
 */
public final class Connections implements AutoCloseable {
  private static final Logger LOG = System.getLogger(Connections.class.getName());

  /** SQLITE_CORRUPT and SQLITE_NOTADB. PostgreSQL's driver gives no such numbers. */
  private static final Set<Integer> SQLITE_DAMAGE = Set.of(11, 26);

  /** SQLite gives a read that the disk failed the same code as damage. */
  private static final String IF_DAMAGED =
      ". It is damaged, or its disk failed a read, and it has been left as it is. If this goes on, `stayline restore` makes a new home from a backup";

  /** Makes a connection that is ready for use. */
  public interface Opener {
    Sql open() throws SQLException;
  }

  /** Work on one connection. */
  public interface Use<T> {
    T on(Sql sql) throws SQLException;
  }

  private final String database;
  private final Opener opener;
  private final Semaphore permits;

  /** Last in, first out: a quiet gateway keeps one connection's cache warm. */
  private final Deque<Sql> idle = new ConcurrentLinkedDeque<>();

  private volatile boolean closed;

  /** {@code database} names it in failures. */
  public Connections(String database, int size, Opener opener) {
    this.database = database;
    this.opener = opener;
    this.permits = new Semaphore(size);
  }

  /**
   * For work that is safe to repeat, as it is if the server has closed the connection meanwhile.
   */
  public <T> T use(String verb, Use<T> work) {
    return use(verb, work, true);
  }

  public <T> T useOnce(String verb, Use<T> work) {
    return use(verb, work, false);
  }

  private <T> T use(String verb, Use<T> work, boolean mayRepeat) {
    permits.acquireUninterruptibly();
    try {
      Sql kept = idle.pollFirst();
      if (kept != null) {
        try {
          return run(kept, work);
        } catch (SQLException e) {
          if (!mayRepeat || !kept.isClosed()) {
            throw e;
          }
        }
      }
      if (closed) {
        throw new SQLException("it has been closed");
      }
      return run(opener.open(), work);
    } catch (SQLException e) {
      String advice = SQLITE_DAMAGE.contains(e.getErrorCode()) ? IF_DAMAGED : "";
      throw new StoreException(
          "cannot %s %s: %s%s".formatted(verb, database, e.getMessage(), advice), e);
    } finally {
      permits.release();
    }
  }

  private <T> T run(Sql sql, Use<T> work) throws SQLException {
    try {
      return work.on(sql);
    } finally {
      if (!sql.isClosed()) {
        idle.addFirst(sql);
      }
      if (closed) {
        close();
      }
    }
  }

  /** One that is in use closes when its work ends. */
  @Override
  public void close() {
    closed = true;
    for (Sql sql; (sql = idle.pollFirst()) != null; ) {
      try {
        sql.close();
      } catch (SQLException e) {
        LOG.log(Level.WARNING, "Cannot close {0}: {1}", database, e.getMessage());
      }
    }
  }
}
