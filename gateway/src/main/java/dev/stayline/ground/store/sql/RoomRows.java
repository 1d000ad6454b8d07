package dev.stayline.ground.store.sql;

import dev.stayline.room.service.Archive.Cover;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** The rows of rooms. */
final class RoomRows {
  private RoomRows() {}

  static Cover cover(ResultSet row) throws SQLException {
    return new Cover(
        row.getString("id"),
        row.getString("session_id"),
        row.getString("descriptor"),
        row.getBoolean("open"),
        row.getInt("present"));
  }

  static void add(Sql sql, Cover cover, List<String> lines) throws SQLException {
    sql.update(
        """
        INSERT INTO rooms (id, session_id, descriptor, open, present) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET open = excluded.open, present = excluded.present
        """,
        cover.roomId(),
        cover.sessionId(),
        cover.descriptor(),
        cover.open(),
        cover.present());
    for (String line : lines) {
      sql.update(
          "INSERT INTO room_lines (room, line) SELECT key, ? FROM rooms WHERE id = ?",
          line,
          cover.roomId());
    }
  }
}
