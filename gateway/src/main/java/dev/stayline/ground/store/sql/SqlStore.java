package dev.stayline.ground.store.sql;

import dev.stayline.ground.store.AuditRecord;
import dev.stayline.ground.store.Checkpoint;
import dev.stayline.ground.store.LostEvents;
import dev.stayline.ground.store.SessionHost;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredDevice;
import dev.stayline.ground.store.StoredPairing;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionPage;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.Standing;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The reads, which are the same in both databases. */
public abstract class SqlStore implements Store {
  private static final int SMALL_BATCHES = 128;

  /** Orders by standing and then by age, as one number that can be a cursor. */
  private static final String URGENCY = "(key + (9 - standing) * 1000000000000)";

  /** Hears of each commit once it is synced, on the thread that made it. It must not throw. */
  public interface CommitListener {
    void committed(long number, List<Write> writes);
  }

  protected final Connections readers;
  private volatile CommitListener commitListener = (_, _) -> {};

  protected SqlStore(Connections readers) {
    this.readers = readers;
  }

  @Override
  public void close() {
    readers.close();
  }

  /** Returns the number of this gateway's last commit. */
  public abstract long commitCount();

  public final void onCommit(CommitListener listener) {
    commitListener = listener;
  }

  protected final void committed(long number, List<Write> writes) {
    commitListener.committed(number, writes);
  }

  /** Names a table or view that has the columns of {@code sessions}. */
  protected String sessionsTable() {
    return "sessions";
  }

  /** Reads a session's host from a row of {@link #sessionsTable}, if the store has hosts. */
  protected @Nullable SessionHost host(ResultSet session) throws SQLException {
    return null;
  }

  @Override
  public Optional<StoredSession> session(String sessionId) {
    return readOne(
        "SELECT * FROM %s JOIN checkpoints ON session = key WHERE id = ?"
            .formatted(sessionsTable()),
        row ->
            new StoredSession(
                sessionRow(row),
                new Checkpoint(row.getBytes("facts"), row.getBytes("input")),
                host(row)),
        sessionId);
  }

  @Override
  public SessionPage sessions(ListSessions filter, int limit) {
    record Keyed(long key, SessionSummary summary) {}
    String cursor = filter.cursor();
    if (cursor != null && !cursor.matches("\\d{1,18}")) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'cursor' must be the 'nextCursor' of an earlier page");
    }
    List<Keyed> found =
        read(
            """
            SELECT *, %2$s AS place FROM %1$s
            WHERE %2$s < ? AND state = coalesce(?, state) AND agent = coalesce(?, agent) AND cwd = coalesce(?, cwd)
              AND archived = coalesce(?, archived)
            ORDER BY %2$s DESC LIMIT ?
            """
                .formatted(
                    sessionsTable(), Boolean.TRUE.equals(filter.urgentFirst()) ? URGENCY : "key"),
            row ->
                new Keyed(
                    row.getLong("place"), SessionHost.mark(sessionRow(row).summary(), host(row))),
            cursor == null ? Long.MAX_VALUE : Long.parseLong(cursor),
            filter.state() == null ? null : filter.state().toString(),
            filter.agent(),
            filter.cwd(),
            filter.archived(),
            limit + 1);
    return new SessionPage(
        found.stream().limit(limit).map(Keyed::summary).toList(),
        found.size() > limit ? Long.toString(found.get(limit - 1).key()) : null);
  }

  @Override
  public List<SessionRow> activeSessions() {
    return read(
        "SELECT * FROM sessions WHERE (process_id IS NOT NULL OR queued > 0 OR state IN ('starting', 'running') OR standing = ?) AND "
            + ownership(),
        SqlStore::sessionRow,
        Standing.PAUSED.rank());
  }

  @Override
  public List<String> sessionsWithPrompts() {
    return read(
        "SELECT id FROM sessions WHERE queued > 0 OR state IN ('starting', 'running', 'requires-action') ORDER BY key",
        row -> row.getString(1));
  }

  @Override
  public long countEvents(String sessionId) {
    return read(
            """
            SELECT sum(CASE WHEN last_seq - first_seq + 1 < ? THEN last_seq - first_seq + 1 ELSE 1 END) FROM events
            WHERE session = (SELECT key FROM sessions WHERE id = ?)
            """,
            row -> row.getLong(1),
            LostEvents.SHORTEST_JUMP,
            sessionId)
        .getFirst();
  }

  @Override
  public Optional<EventBatch> batchWith(String sessionId, long seq) {
    return readOne(
            """
            SELECT own.first_seq, own.last_seq, own.lines, own.size, base.lines, base.size FROM events own
            LEFT JOIN events base ON base.session = own.session AND base.last_seq = own.base
            WHERE own.session = (SELECT key FROM sessions WHERE id = ?) AND own.last_seq >= ?
            ORDER BY own.last_seq LIMIT 1
            """,
            row -> new EventBatch(row.getLong(1), row.getLong(2), linesIn(row)),
            sessionId,
            seq)
        .filter(batch -> batch.firstSeq() <= seq);
  }

  private static byte[] linesIn(ResultSet row) throws SQLException {
    byte[] lines = row.getBytes(3);
    int size = row.getInt(4);
    if (size == 0) {
      return lines;
    }
    byte[] base = row.getBytes(5);
    return Packs.unpack(lines, size, base == null ? null : Packs.unpack(base, row.getInt(6), null));
  }

  @Override
  public List<EventBatch> smallBatchesAfter(String sessionId, long after, long to) {
    return read(
            """
            SELECT first_seq, last_seq, CASE WHEN size IS NULL AND length(lines) <= ? THEN lines END FROM events
            WHERE session = (SELECT key FROM sessions WHERE id = ?) AND last_seq > ? AND last_seq <= ?
            ORDER BY last_seq LIMIT ?
            """,
            row -> {
              byte[] lines = row.getBytes(3);
              return lines == null
                  ? Optional.<EventBatch>empty()
                  : Optional.of(new EventBatch(row.getLong(1), row.getLong(2), lines));
            },
            SMALL_BATCH_BYTES,
            sessionId,
            after,
            to,
            SMALL_BATCHES)
        .stream()
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow)
        .toList();
  }

  @Override
  public OptionalLong submission(String sessionId, String submissionId) {
    return read(
            "SELECT seq FROM submissions WHERE session = (SELECT key FROM sessions WHERE id = ?) AND id = ?",
            row -> row.getLong(1),
            sessionId,
            submissionId)
        .stream()
        .mapToLong(Long::longValue)
        .findFirst();
  }

  @Override
  public List<Mark> marks(String sessionId, long from, long before, int limit) {
    return read(
        """
        SELECT id, seq FROM submissions
        WHERE session = (SELECT key FROM sessions WHERE id = ?) AND seq >= ? AND seq < ?
        ORDER BY seq DESC LIMIT ?
        """,
        row -> new Mark(row.getString(1), row.getLong(2)),
        sessionId,
        from,
        before,
        limit);
  }

  @Override
  public boolean isWorkedIn(String folder) {
    String prefix = folder + "/";
    return readOne(
            """
            SELECT 1 FROM sessions WHERE substr(cwd || '/', 1, CAST(? AS integer)) = ?
              AND ((state <> 'closed' AND archived = 0) OR process_id IS NOT NULL) LIMIT 1
            """,
            row -> row.getInt(1),
            prefix.codePointCount(0, prefix.length()),
            prefix)
        .isPresent();
  }

  @Override
  public boolean needsPurge() {
    return !read("SELECT 1 FROM deleted_sessions LIMIT 1", row -> row.getInt(1)).isEmpty();
  }

  @Override
  public List<StoredDevice> devices() {
    return read("SELECT * FROM devices", AccessRows::device);
  }

  @Override
  public List<StoredPairing> pairings() {
    return read("SELECT * FROM pairings", AccessRows::pairing);
  }

  @Override
  public Optional<String> setting(String name) {
    return readOne("SELECT value FROM settings WHERE name = ?", row -> row.getString(1), name);
  }

  @Override
  public List<AuditRecord.Numbered> audit(long before, @Nullable String sessionId, int limit) {
    return sessionId == null
        ? read(
            "SELECT * FROM audit WHERE id < ? ORDER BY id DESC LIMIT ?",
            AccessRows::audit,
            before,
            limit)
        : read(
            "SELECT * FROM audit WHERE session_id = ? AND id < ? ORDER BY id DESC LIMIT ?",
            AccessRows::audit,
            sessionId,
            before,
            limit);
  }

  @Override
  public List<AuditRecord.Numbered> ruleChanges(
      @Nullable String sessionId, long before, int limit) {
    String query =
        "SELECT * FROM audit WHERE %s AND id < ? AND action IN ('policy.changed', 'session.deleted') ORDER BY id DESC LIMIT ?";
    return sessionId == null
        ? read(query.formatted("session_id IS NULL"), AccessRows::audit, before, limit)
        : read(query.formatted("session_id = ?"), AccessRows::audit, sessionId, before, limit);
  }

  @Override
  public List<String> sessionsWithRulesBy(String deviceId) {
    return read(
        "SELECT DISTINCT session_id FROM audit WHERE action = 'policy.changed' AND by_device = ? AND session_id IS NOT NULL",
        row -> row.getString(1),
        deviceId);
  }

  private static SessionRow sessionRow(ResultSet row) throws SQLException {
    return new SessionRow(
        new SessionSummary(
                row.getString("id"),
                row.getString("agent"),
                row.getString("cwd"),
                row.getString("title"),
                SessionState.parse(row.getString("state")),
                row.getBoolean("unread"),
                row.getInt("queued"),
                row.getLong("last_seq"),
                row.getString("created_at"),
                row.getString("updated_at"),
                row.getBoolean("raw"))
            .with(Json.MAPPER.readValue(row.getString("progress"), SessionSummary.Progress.class)),
        row.getString("head"),
        row.getString("process_id"),
        row.getLong("output_offset"));
  }

  @Override
  public final <T> List<T> read(String query, Sql.Row<T> row, @Nullable Object... parameters) {
    return readers.use("read", sql -> sql.query(query, row, parameters));
  }
}
