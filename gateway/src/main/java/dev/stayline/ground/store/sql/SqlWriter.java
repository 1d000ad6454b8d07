package dev.stayline.ground.store.sql;

import dev.stayline.ground.store.AuditRecord;
import dev.stayline.ground.store.Checkpoint;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredDevice;
import dev.stayline.ground.store.StoredPairing;
import dev.stayline.ground.store.UsageRecord;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.Spent;
import dev.stayline.protocol.operation.Standing;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The SQL of every {@link Write}, inside a transaction that the caller has begun. */
public abstract class SqlWriter {
  private static final int PURGE_ROWS = 64;
  private static final String ADD_EVENTS =
      "INSERT INTO events (session, first_seq, last_seq, head, lines) SELECT key, ?, ?, ?, ? FROM sessions WHERE id = ?";

  private static final String DROP_NOTICES = "DELETE FROM notices WHERE session_id = ?";

  private final String updateSession;
  private final String lockSession;

  /** {@code ownership} is a condition on {@code sessions} that holds for this gateway's own. */
  protected SqlWriter(String ownership) {
    updateSession =
        """
        UPDATE sessions SET agent = ?, title = ?, state = ?, unread = ?, queued = ?, last_seq = ?,
          updated_at = ?, head = ?, process_id = ?, output_offset = ?, progress = ?, archived = ?,
          standing = ?
        WHERE id = ? AND last_seq = ? AND %s
        """
            .formatted(ownership);
    lockSession = "UPDATE sessions SET unread = unread WHERE id = ? AND " + ownership;
  }

  protected abstract void countCommitsFrom(Sql sql, long count) throws SQLException;

  protected abstract void share(Sql sql, Write.Shared write) throws SQLException;

  /**
   * Throws a conflict unless this gateway is the one that has a duty, such as keeping the rooms.
   */
  protected abstract void requireDuty(Sql sql, String duty) throws SQLException;

  public final void apply(Sql sql, List<Write> writes) throws SQLException {
    List<Write.Advance> run = new ArrayList<>();
    for (Write write : writes) {
      if (!(write instanceof Write.Advance)) {
        advance(sql, run);
        run.clear();
      }
      switch (write) {
        case Write.Advance advance -> run.add(advance);
        case Write.Delete(String sessionId) -> delete(sql, sessionId);
        case Write.Purge _ -> purge(sql);
        case Write.Probe _ -> {} // Counting the commit is a write already.
        case Write.AddDevice(StoredDevice device) -> AccessRows.add(sql, device);
        case Write.SeeDevice(String id, Instant at) ->
            sql.update("UPDATE devices SET last_seen_at = ? WHERE id = ?", at.toString(), id);
        case Write.EndDevice(String id, Instant at) -> AccessRows.end(sql, id, at);
        case Write.RevokeDevice revoke -> AccessRows.revoke(sql, revoke);
        case Write.SuspendDevices _ -> AccessRows.suspendAll(sql);
        case Write.ReinstateDevice(String id) ->
            sql.update("UPDATE devices SET suspended = 0 WHERE id = ?", id);
        case Write.ReplaceToken replace -> AccessRows.replaceToken(sql, replace);
        case Write.AddPairing(StoredPairing pairing) -> AccessRows.put(sql, pairing);
        case Write.DropPairing(String hash) -> dropPairing(sql, hash);
        case Write.UsePairing(String hash) -> {
          if (!dropPairing(sql, hash)) {
            throw new StoreException.Conflict("the code has been used");
          }
        }
        case Write.PutSetting setting -> put(sql, setting);
        case Write.Jump jump -> jump(sql, jump);
        case Write.CountCommitsFrom(long count) -> countCommitsFrom(sql, count);
        case Write.Audit(AuditRecord record) -> AccessRows.put(sql, record);
        case Write.Rows rows -> {
          if (rows.duty() != null) {
            requireDuty(sql, rows.duty());
          }
          rows.change().apply(sql);
        }
        case Write.Shared shared -> share(sql, shared);
        case Write.Together(List<Write> parts) -> apply(sql, parts);
      }
    }
    advance(sql, run);
  }

  private static void put(Sql sql, Write.PutSetting setting) throws SQLException {
    int changed =
        setting.expected() == null
            ? sql.update(
                "INSERT INTO settings VALUES (?, ?) ON CONFLICT DO NOTHING",
                setting.name(),
                setting.json())
            : sql.update(
                "UPDATE settings SET value = ? WHERE name = ? AND value = ?",
                setting.json(),
                setting.name(),
                setting.expected());
    if (changed == 0) {
      throw new StoreException.Conflict("another host has changed the setting " + setting.name());
    }
  }

  private static void jump(Sql sql, Write.Jump jump) throws SQLException {
    String id = jump.sessionId();
    EventBatch event = jump.event();
    requireChanged(
        sql.update(
            "UPDATE sessions SET last_seq = ?, announced_seq = ?, head = ? WHERE id = ? AND last_seq = ?",
            event.lastSeq(),
            event.lastSeq(),
            jump.head(),
            id,
            event.firstSeq() - 1),
        id);
    sql.update(ADD_EVENTS, event.firstSeq(), event.lastSeq(), jump.head(), event.lines(), id);
    sql.update(DROP_NOTICES, id);
  }

  private static boolean dropPairing(Sql sql, String hash) throws SQLException {
    return sql.update("DELETE FROM pairings WHERE code_hash = ?", hash) > 0;
  }

  /** Table by table, so that the round trips do not grow with the number of sessions. */
  private void advance(Sql sql, List<Write.Advance> run) throws SQLException {
    List<List<@Nullable Object>> created = new ArrayList<>();
    List<List<@Nullable Object>> updated = new ArrayList<>();
    List<List<Object>> checkpoints = new ArrayList<>();
    List<List<Object>> batches = new ArrayList<>();
    List<List<Object>> submissions = new ArrayList<>();
    for (Write.Advance advance : run) {
      SessionRow row = advance.row();
      SessionSummary session = row.summary();
      String id = session.sessionId();
      // Not an upsert each time, which would write the key counter at every commit.
      if (advance.follows() == 0) {
        created.add(
            Arrays.asList(id, session.agent(), session.cwd(), session.raw(), session.createdAt()));
      }
      updated.add(
          Arrays.asList(
              session.agent(),
              session.title(),
              session.state().toString(),
              session.unread(),
              session.queued(),
              session.lastSeq(),
              session.updatedAt(),
              row.head(),
              row.processId(),
              row.outputOffset(),
              Json.MAPPER.writeValueAsString(session.progress()),
              Boolean.TRUE.equals(session.archived()),
              Standing.of(session).rank(),
              id,
              advance.follows()));
      Checkpoint checkpoint = advance.checkpoint();
      if (checkpoint != null) {
        checkpoints.add(List.of(checkpoint.json(), checkpoint.input(), id));
      }
      EventBatch events = advance.events();
      if (events != null) {
        batches.add(List.of(events.firstSeq(), events.lastSeq(), row.head(), events.lines(), id));
      }
      advance
          .submissions()
          .forEach((submission, seq) -> submissions.add(List.of(submission, seq, id)));
    }
    sql.updateEach(
        """
        INSERT INTO sessions (id, agent, cwd, raw, created_at, state, unread, queued, last_seq, updated_at, head, output_offset)
        VALUES (?, ?, ?, ?, ?, '', 0, 0, 0, '', '', 0) ON CONFLICT (id) DO NOTHING
        """,
        created);
    int[] changed = sql.updateEach(updateSession, updated);
    for (int i = 0; i < changed.length; i++) {
      requireChanged(changed[i], run.get(i).row().summary().sessionId());
    }
    sql.updateEach(
        """
        INSERT INTO checkpoints SELECT key, ?, ? FROM sessions WHERE id = ?
        ON CONFLICT (session) DO UPDATE SET facts = excluded.facts, input = excluded.input
        """,
        checkpoints);
    sql.updateEach(ADD_EVENTS, batches);
    sql.updateEach(
        "INSERT INTO submissions SELECT key, ?, ? FROM sessions WHERE id = ?", submissions);
    for (Write.Advance advance : run) {
      for (AuditRecord record : advance.audit()) {
        AccessRows.put(sql, record);
      }
    }
    sql.updateEach(
        "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        run.stream()
            .flatMap(advance -> advance.usage().stream())
            .map(SqlWriter::usageRow)
            .toList());
  }

  private static List<@Nullable Object> usageRow(UsageRecord record) {
    Spent spent = record.spent();
    return Arrays.asList(
        record.atMillis(),
        record.sessionId(),
        record.agent(),
        record.model(),
        record.repository(),
        spent.turns(),
        spent.seconds(),
        spent.inputTokens(),
        spent.outputTokens(),
        spent.cachedTokens(),
        spent.cost() == null ? null : Math.round(spent.cost() * 1e6),
        spent.currency(),
        spent.estimated(),
        spent.turnsWithoutTokens(),
        spent.turnsWithoutCost(),
        record.quota() == null ? null : Json.MAPPER.writeValueAsString(record.quota()));
  }

  private static void requireChanged(int rows, String sessionId) {
    if (rows == 0) {
      throw new StoreException.Conflict(
          "the session %s has gone on without this gateway".formatted(sessionId));
    }
  }

  private void delete(Sql sql, String id) throws SQLException {
    requireChanged(sql.update(lockSession, id), id);
    sql.update("INSERT INTO deleted_sessions SELECT key FROM sessions WHERE id = ?", id);
    sql.update(
        "DELETE FROM checkpoints WHERE session = (SELECT key FROM sessions WHERE id = ?)", id);
    sql.update(
        "DELETE FROM submissions WHERE session = (SELECT key FROM sessions WHERE id = ?)", id);
    sql.update(DROP_NOTICES, id);
    sql.update("DELETE FROM review_items WHERE session_id = ?", id);
    sql.update("DELETE FROM sessions WHERE id = ?", id);
  }

  private static void purge(Sql sql) throws SQLException {
    for (long session :
        sql.query(
            "SELECT session FROM deleted_sessions ORDER BY session LIMIT 1",
            row -> row.getLong(1))) {
      sql.update(
          """
          DELETE FROM events WHERE session = ? AND last_seq IN
            (SELECT last_seq FROM events WHERE session = ? ORDER BY last_seq LIMIT ?)
          """,
          session,
          session,
          PURGE_ROWS);
      sql.update(
          "DELETE FROM deleted_sessions WHERE session = ? AND NOT EXISTS (SELECT 1 FROM events WHERE session = ?)",
          session,
          session);
    }
  }
}
