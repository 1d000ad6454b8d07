package dev.stayline.feature.workspace.review;

import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ReviewOperations.ReviewComment;
import dev.stayline.protocol.operation.ReviewOperations.SeenFile;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sessions' comments, and their marks for files that have been seen. Reads block. */
record ReviewTable(Store store) {
  private static final String COMMENT = "comment";
  private static final String SEEN = "seen";

  /** A comment as it was written. A stored format. */
  record Stored(ReviewComment comment, Anchor anchor) {}

  /** Returns them oldest first. */
  List<Stored> comments(String sessionId) {
    return store
        .read(
            "SELECT value FROM review_items WHERE session_id = ? AND kind = ?",
            row -> Json.MAPPER.readValue(row.getString(1), Stored.class),
            sessionId,
            COMMENT)
        .stream()
        .sorted(Comparator.comparing(stored -> Instant.parse(stored.comment().at())))
        .toList();
  }

  List<SeenFile> seen(String sessionId) {
    return store.read(
        "SELECT name, value FROM review_items WHERE session_id = ? AND kind = ? ORDER BY name",
        row -> new SeenFile(row.getString(1), row.getString(2)),
        sessionId,
        SEEN);
  }

  Write put(String sessionId, Stored stored) {
    return set(
        sessionId, COMMENT, stored.comment().commentId(), Json.MAPPER.writeValueAsString(stored));
  }

  Write remove(String sessionId, String commentId) {
    return set(sessionId, COMMENT, commentId, null);
  }

  Write markSeen(String sessionId, String path, @Nullable String contentId) {
    return set(sessionId, SEEN, path, contentId);
  }

  /** It adds nothing to a session that has just been deleted. */
  private static Write set(String sessionId, String kind, String name, @Nullable String value) {
    return new Write.Rows(
        null,
        sql -> {
          sql.update(
              "DELETE FROM review_items WHERE session_id = ? AND kind = ? AND name = ?",
              sessionId,
              kind,
              name);
          if (value != null) {
            sql.update(
                "INSERT INTO review_items SELECT id, ?, ?, ? FROM sessions WHERE id = ?",
                kind,
                name,
                value,
                sessionId);
          }
        });
  }
}
