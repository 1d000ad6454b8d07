package dev.stayline.ground.store.sqlite;

import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.Connections;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.ground.store.sql.SqlStore;
import dev.stayline.ground.store.sql.SqlWriter;
import dev.stayline.protocol.operation.None;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** One file in write-ahead mode: a connection that writes, and a few that read beside it. */
public final class SqliteStore extends SqlStore {
  private static final int READERS = 4;
  private static final long SHRINKS_FROM_BYTES = 256 << 10;
  private static final long SHRINKS_UP_TO_BYTES = 128 << 20;

  private final Connections writing;
  private final SqlWriter writer = new Writer();

  /** Opens or creates the database. The caller must be its only writer. */
  public SqliteStore(Path file) {
    super(new Connections(file.toString(), READERS, () -> Sqlite.connect(file)));
    writing = new Connections(file.toString(), 1, () -> Sqlite.connect(file));
    try {
      writing.useOnce(
          "open",
          sql -> {
            Sqlite.migrate(sql);
            // A killed gateway may have written a commit that it never synced. Sync it before
            // it is seen.
            return sql.execute("PRAGMA wal_checkpoint(TRUNCATE)");
          });
    } catch (StoreException e) {
      close();
      throw e;
    }
  }

  @Override
  public void commit(List<Write> writes) {
    AtomicLong number = new AtomicLong();
    writing.useOnce(
        "write",
        sql -> {
          sql.transaction(() -> {
            writer.apply(sql, writes);
            number.set(sql.number("UPDATE commits SET count = count + 1 RETURNING count"));
          });
          return None.NONE;
        });
    committed(number.get(), writes);
  }

  @Override
  public long commitCount() {
    return read("SELECT count FROM commits", row -> row.getLong(1)).getFirst();
  }

  /** Lends the connection that writes, for copying to or from another database. */
  public <T> T directly(Connections.Use<T> work) {
    return writing.useOnce("copy", work);
  }

  @Override
  public String ownership() {
    return "TRUE";
  }

  /**
   * Gives back the pages that packing and deleting have freed, if that is quick. A large file fills
   * them with its next events. A kill or a full disk leaves it as it was.
   */
  public void shrink() {
    writing.useOnce(
        "shrink",
        sql -> {
          long pageBytes = sql.number("PRAGMA page_size");
          long free = pageBytes * sql.number("PRAGMA freelist_count");
          long used = pageBytes * sql.number("PRAGMA page_count") - free;
          if (free > Math.max(used / 4, SHRINKS_FROM_BYTES) && used < SHRINKS_UP_TO_BYTES) {
            // Or a copy of it all would be made outside the home.
            sql.script("PRAGMA temp_store = MEMORY; VACUUM");
          }
          return None.NONE;
        });
  }

  @Override
  public void close() {
    readers.close();
    writing.close();
  }

  private static final class Writer extends SqlWriter {
    Writer() {
      super("TRUE");
    }

    @Override
    protected void countCommitsFrom(Sql sql, long count) throws SQLException {
      sql.update("UPDATE commits SET count = max(count, ?)", count);
    }

    @Override
    protected void share(Sql sql, Write.Shared write) {
      throw new IllegalArgumentException("SQLite has one host");
    }

    @Override
    protected void requireDuty(Sql sql, String duty) {}
  }
}
