package dev.stayline.ground.store;

import dev.stayline.ground.store.sql.Sql;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionPage;
import dev.stayline.protocol.operation.SessionSummary;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Durable state. Every method blocks and may throw {@link StoreException}. Reads may come from any
 * thread and see only what is synced to disk. Only the {@link Journal} commits.
 */
public interface Store extends AutoCloseable {
  int SMALL_BATCH_BYTES = 8 * 1024;

  /** Applies the writes in order as one transaction, and returns once that is synced. */
  void commit(List<Write> writes);

  Optional<StoredSession> session(String sessionId);

  /** Returns up to {@code limit} sessions that match, newest first. */
  SessionPage sessions(ListSessions filter, int limit);

  /** Goes through all sessions, newest first, and holds one page of them at a time. */
  default void forEachSession(Consumer<SessionSummary> action) {
    String cursor = null;
    do {
      SessionPage page = sessions(new ListSessions(cursor, null, null, null, null), 500);
      page.sessions().forEach(action);
      cursor = page.nextCursor();
    } while (cursor != null);
  }

  /**
   * Returns this gateway's sessions that have a process, or work that waits for one or for its
   * time.
   */
  List<SessionRow> activeSessions();

  /** Returns the ids of any host's sessions in which a prompt may be waiting for its agent. */
  List<String> sessionsWithPrompts();

  /** Says whether a session that is open, or has a process, works in a folder or below it. */
  boolean isWorkedIn(String folder);

  /** Counts a session's events, which are fewer than its {@code lastSeq} if some have been lost. */
  long countEvents(String sessionId);

  /**
   * Returns the batch that holds an event, found by index. Packing may join it to its neighbours at
   * any time.
   */
  Optional<EventBatch> batchWith(String sessionId, long seq);

  /**
   * Returns some of the batches that follow one that ends with the event {@code after}, and end no
   * later than {@code to}. It stops before a large or a packed one, and so may return none. One
   * read for many small batches is what lets a follower catch up.
   */
  List<EventBatch> smallBatchesAfter(String sessionId, long after, long to);

  OptionalLong submission(String sessionId, String submissionId);

  /** An entry of the index that {@link #submission} reads. */
  record Mark(String id, long seq) {}

  /** Returns that index from one event up to before another, newest first. */
  List<Mark> marks(String sessionId, long from, long before, int limit);

  /** Says whether a {@link Write.Purge} has anything to do. */
  boolean needsPurge();

  List<StoredDevice> devices();

  List<StoredPairing> pairings();

  Optional<String> setting(String name);

  /** Returns the audit trail below an id, newest first, and if a session is given only its part. */
  List<AuditRecord.Numbered> audit(long before, @Nullable String sessionId, int limit);

  /**
   * Returns from the audit trail the changes of one session's rules and its deletions, or with no
   * session the changes of the gateway's rules. They are below an id, newest first.
   */
  List<AuditRecord.Numbered> ruleChanges(@Nullable String sessionId, long before, int limit);

  /** Returns the ids of the sessions whose rules a device has ever set. */
  List<String> sessionsWithRulesBy(String deviceId);

  /** Reads a feature's own tables. The query must be good in SQLite and in PostgreSQL. */
  <T> List<T> read(String query, Sql.Row<T> row, @Nullable Object... parameters);

  /** As {@link #read}, for a query that finds at most one row. */
  default <T> Optional<T> readOne(String query, Sql.Row<T> row, @Nullable Object... parameters) {
    return read(query, row, parameters).stream().findFirst();
  }

  /** Makes sure that no commit whose outcome is unknown can still land after the next read. */
  default void settle() {}

  /** Returns a condition on {@code sessions} that holds for this gateway's own. */
  String ownership();

  @Override
  void close();
}
