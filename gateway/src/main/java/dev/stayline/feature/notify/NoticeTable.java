package dev.stayline.feature.notify;

import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.Write;
import java.time.Instant;
import java.util.List;

/**
 * The notifications that wait to be delivered, and each session's cursor: the last of its events
 * that has been looked at. Reads block, and see only this host's sessions.
 */
record NoticeTable(Store store) {
  /**
   * A notification that one receiver has not taken yet.
   *
   * @param receiver names a webhook or a device's push subscription, and holds no secret
   */
  record Waiting(String sessionId, String receiver, Instant createdAt, String json) {}

  /** A notification with its place in the queue. */
  record Numbered(long id, Waiting notice) {}

  long cursorOf(String sessionId) {
    return store
        .read(
            "SELECT max(announced_seq) FROM sessions WHERE id = ?",
            row -> row.getLong(1),
            sessionId)
        .getFirst();
  }

  /** Returns the ids of the sessions that have events after their cursors. */
  List<String> sessionsWithNews() {
    return store.read(
        "SELECT id FROM sessions WHERE last_seq > announced_seq AND raw = 0 AND %s ORDER BY key"
            .formatted(store.ownership()),
        row -> row.getString(1));
  }

  List<String> receivers() {
    return store.read(
        "SELECT DISTINCT receiver FROM notices JOIN sessions ON sessions.id = session_id WHERE "
            + store.ownership(),
        row -> row.getString(1));
  }

  /** Returns one receiver's notifications from above an id, oldest first. */
  List<Numbered> waitingFor(String receiver, long after, int limit) {
    return store.read(
        """
        SELECT notices.* FROM notices JOIN sessions ON sessions.id = session_id
        WHERE receiver = ? AND notices.id > ? AND %s ORDER BY notices.id LIMIT ?
        """
            .formatted(store.ownership()),
        row ->
            new Numbered(
                row.getLong("id"),
                new Waiting(
                    row.getString("session_id"),
                    receiver,
                    Instant.parse(row.getString("created_at")),
                    row.getString("notice"))),
        receiver,
        after,
        limit);
  }

  /**
   * Moves a session's cursor, and queues the notifications that the events in between give. It is a
   * conflict unless the cursor is at {@code after}.
   */
  Write queue(String sessionId, long after, long upTo, List<Waiting> notices) {
    return new Write.Rows(
        null,
        sql -> {
          int moved =
              sql.update(
                  "UPDATE sessions SET announced_seq = ? WHERE id = ? AND announced_seq = ? AND last_seq >= ? AND "
                      + store.ownership(),
                  upTo,
                  sessionId,
                  after,
                  upTo);
          if (moved == 0) {
            throw new StoreException.Conflict("the session has been announced, moved or deleted");
          }
          sql.updateEach(
              "INSERT INTO notices (session_id, receiver, created_at, notice) VALUES (?, ?, ?, ?)",
              notices.stream()
                  .map(each ->
                      List.of(sessionId, each.receiver(), each.createdAt().toString(), each.json()))
                  .toList());
        });
  }

  Write drop(long id) {
    return new Write.Rows(null, sql -> sql.update("DELETE FROM notices WHERE id = ?", id));
  }
}
