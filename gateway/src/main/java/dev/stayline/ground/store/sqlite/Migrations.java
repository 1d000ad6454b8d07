package dev.stayline.ground.store.sqlite;

import dev.stayline.ground.store.sql.Formats;
import dev.stayline.ground.store.sql.Sql;
import java.sql.SQLException;

/** Applies the numbered SQL files beside this class. SQLite's {@code user_version} counts them. */
final class Migrations {
  static final int LATEST = 4;

  private Migrations() {}

  static void apply(Sql sql) throws SQLException {
    int found = sql.query("PRAGMA user_version", row -> row.getInt(1)).getFirst();
    Formats.requireReadable(found, LATEST);
    sql.query("PRAGMA journal_mode = WAL", row -> row.getString(1));
    for (int version = found + 1; version <= LATEST; version++) {
      String script =
          Formats.script(Migrations.class, version) + "\nPRAGMA user_version = " + version;
      sql.transaction(() -> sql.script(script));
    }
  }
}
