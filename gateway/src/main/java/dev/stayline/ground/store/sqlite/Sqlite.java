package dev.stayline.ground.store.sqlite;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.sql.Formats;
import dev.stayline.ground.store.sql.Sql;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Optional;
import org.sqlite.SQLiteConfig;

/** Opens SQLite's files. */
public final class Sqlite {
  static final int FORMAT = 7;

  private Sqlite() {}

  /**
   * Applies the numbered SQL files beside this class. SQLite's {@code user_version} counts them.
   */
  static void migrate(Sql sql) throws SQLException {
    int found = (int) sql.number("PRAGMA user_version");
    Formats.requireReadable(found, FORMAT);
    sql.execute("PRAGMA journal_mode = WAL");
    for (int version = found + 1; version <= FORMAT; version++) {
      String script = Formats.script(Sqlite.class, version) + "\nPRAGMA user_version = " + version;
      sql.transaction(() -> sql.script(script));
    }
  }

  /**
   * Names the folder into which the driver unpacks its native library. The caller empties it at
   * each start, since a killed process leaves its copy behind.
   */
  public static void unpackDriverInto(Path folder) {
    System.setProperty("org.sqlite.tmpdir", folder.toString());
  }

  public static Sql connect(Path file) throws SQLException {
    SQLiteConfig config = new SQLiteConfig();
    config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
    config.setBusyTimeout(5000);
    config.setGetGeneratedKeys(false);
    // On macOS a plain fsync stops at the drive's cache.
    config.enableFullSync(true);
    return new Sql(config.createConnection("jdbc:sqlite:" + file.toUri()), Sql.Dialect.SQLITE);
  }

  /** Refuses a database of a newer version by its header, which opening it could change. */
  public static void requireReadable(Path file) {
    if (Files.exists(file)) {
      try (InputStream in = Files.newInputStream(file)) {
        byte[] header = in.readNBytes(64);
        if (header.length == 64 && new String(header, US_ASCII).startsWith("SQLite format 3\0")) {
          Formats.requireReadable(ByteBuffer.wrap(header).getInt(60), FORMAT);
        }
      } catch (SQLException | IOException e) {
        throw new StoreException("cannot open %s: %s".formatted(file, e.getMessage()), e);
      }
    }
  }

  /** Reads a setting of a database that a gateway may be using, or that may not exist yet. */
  public static Optional<String> readSetting(Path file, String name) {
    if (file.toFile().length() == 0) {
      return Optional.empty();
    }
    requireReadable(file);
    try (Sql sql = connect(file)) {
      return sql
          .query("SELECT value FROM settings WHERE name = ?", row -> row.getString(1), name)
          .stream()
          .findFirst();
    } catch (SQLException e) {
      throw new StoreException("cannot read %s: %s".formatted(file, e.getMessage()), e);
    }
  }

  /** Writes a database, which a gateway may be using, to a new file as it is at one moment. */
  public static void snapshot(Path file, Path copy) {
    try (Sql sql = connect(file)) {
      sql.update("VACUUM INTO ?", copy.toString());
    } catch (SQLException e) {
      throw new StoreException("cannot copy %s: %s".formatted(file, e.getMessage()), e);
    }
  }
}
