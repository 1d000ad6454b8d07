package dev.stayline.ground.store.sql;

import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredNotice;
import dev.stayline.ground.store.Write;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;

/** The rows of notifications that wait to be delivered. */
final class NoticeRows {
  private NoticeRows() {}

  static void queue(Sql sql, Write.QueueNotices write, String ownership) throws SQLException {
    int moved =
        sql.update(
            "UPDATE sessions SET announced_seq = ? WHERE id = ? AND announced_seq = ? AND last_seq >= ? AND "
                + ownership,
            write.upTo(),
            write.sessionId(),
            write.after(),
            write.upTo());
    if (moved == 0) {
      throw new StoreException.Conflict("the session has been announced, moved or deleted");
    }
    sql.updateEach(
        "INSERT INTO notices (session_id, receiver, created_at, notice) VALUES (?, ?, ?, ?)",
        write.notices().stream()
            .map(notice ->
                List.of(
                    notice.sessionId(),
                    notice.receiver(),
                    notice.createdAt().toString(),
                    notice.json()))
            .toList());
  }

  static void drop(Sql sql, List<Long> ids) throws SQLException {
    sql.updateEach("DELETE FROM notices WHERE id = ?", ids.stream().map(List::of).toList());
  }

  static void dropOfSession(Sql sql, String sessionId) throws SQLException {
    sql.update("DELETE FROM notices WHERE session_id = ?", sessionId);
  }

  static StoredNotice.Numbered notice(ResultSet row) throws SQLException {
    return new StoredNotice.Numbered(
        row.getLong("id"),
        new StoredNotice(
            row.getString("session_id"),
            row.getString("receiver"),
            Instant.parse(row.getString("created_at")),
            row.getString("notice")));
  }
}
