package dev.stayline.feature.room;

import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.room.service.RoomStore;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rooms' records, in the gateway's store. Only the host that keeps the rooms can write them. */
public record RoomTable(Store store, Journal journal) implements RoomStore {
  @Override
  public void append(Header header, List<String> lines) {
    journal.write(new Write.Rows("rooms", sql -> add(sql, header, lines))).join();
  }

  private static void add(Sql sql, Header header, List<String> lines) throws SQLException {
    sql.update(
        """
        INSERT INTO rooms (id, session_id, descriptor, open, present) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET open = excluded.open, present = excluded.present
        """,
        header.roomId(),
        header.sessionId(),
        header.descriptor(),
        header.open(),
        header.present());
    for (String line : lines) {
      sql.update(
          "INSERT INTO room_lines (room, line) SELECT key, ? FROM rooms WHERE id = ?",
          line,
          header.roomId());
    }
  }

  @Override
  public Optional<Header> header(String roomId) {
    store.settle();
    return store.readOne("SELECT * FROM rooms WHERE id = ?", RoomTable::coverIn, roomId);
  }

  @Override
  public List<String> lines(String roomId) {
    return store.read(
        "SELECT line FROM room_lines WHERE room = (SELECT key FROM rooms WHERE id = ?) ORDER BY key",
        row -> row.getString(1),
        roomId);
  }

  @Override
  public List<Header> headers(@Nullable String sessionId, int maxClosed) {
    String query =
        "SELECT * FROM rooms WHERE open = ? AND session_id IS NOT DISTINCT FROM coalesce(?, session_id) ORDER BY key DESC LIMIT ?";
    return Stream.concat(
            store.read(query, RoomTable::coverIn, true, sessionId, Integer.MAX_VALUE).stream(),
            store.read(query, RoomTable::coverIn, false, sessionId, maxClosed).stream())
        .toList();
  }

  private static Header coverIn(ResultSet row) throws SQLException {
    return new Header(
        row.getString("id"),
        row.getString("session_id"),
        row.getString("descriptor"),
        row.getBoolean("open"),
        row.getInt("present"));
  }
}
