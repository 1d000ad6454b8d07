package dev.stayline.ground.store.sql;

import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.LostEvents;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.json.ByteSink;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Replaces a session's rows of events by fewer, compressed ones with the same bytes. Each pack is
 * one commit, so a kill leaves every event in one form or the other. Every method blocks.
 */
public record EventPacker(Store store, Journal journal) {
  /** About what a flood puts in one row, so that reading an event costs no more than it did. */
  private static final int PACK_BYTES = 256 << 10;

  /** These bound how long a pack's commit holds up the others, and the memory for one step. */
  private static final int PACK_ROWS = 1024;

  private static final int STEP_ROWS = 20_000;

  /** Rows that follow one another, and how many bytes they hold. */
  private record Run(long firstSeq, long lastSeq, int rows, long bytes) {
    boolean canBePacked() {
      return bytes <= Packs.MAX_BYTES && lastSeq - firstSeq + 1 < LostEvents.SHORTEST_JUMP;
    }

    boolean hasRoomFor(Run next) {
      return lastSeq + 1 == next.firstSeq && rows < PACK_ROWS && bytes + next.bytes <= PACK_BYTES;
    }

    Run and(Run next) {
      return new Run(firstSeq, next.lastSeq, rows + next.rows, bytes + next.bytes);
    }
  }

  /**
   * Returns the keys of this gateway's sessions that are between turns, and have at least so many
   * events to pack.
   */
  public List<Long> due(int events) {
    return store.read(
        "SELECT key FROM sessions WHERE last_seq - packed_seq >= ? AND state NOT IN ('starting', 'running', 'requires-action') AND "
            + store.ownership(),
        row -> row.getLong(1),
        events);
  }

  /** Packs all that a session has now, unless it is told to stop first. */
  public void pack(long session, BooleanSupplier stop) {
    record Range(long packed, long last) {}
    Range range =
        store
            .readOne(
                "SELECT packed_seq, last_seq FROM sessions WHERE key = ?",
                row -> new Range(row.getLong(1), row.getLong(2)),
                session)
            .orElse(new Range(0, 0));
    for (long after = range.packed(); after < range.last(); ) {
      List<Run> rows =
          store.read(
              """
              SELECT first_seq, last_seq, length(lines) FROM events
              WHERE session = ? AND last_seq > ? AND last_seq <= ? AND size IS NULL ORDER BY last_seq LIMIT ?
              """,
              row -> new Run(row.getLong(1), row.getLong(2), 1, row.getLong(3)),
              session,
              after,
              range.last(),
              STEP_ROWS);
      // Newest first: a tool that repeats its output so far has all of it in its last update.
      EventBatch base = null;
      for (Run run : joined(rows).reversed()) {
        if (stop.getAsBoolean()) {
          return;
        }
        base = pack(session, run, base);
      }
      long reached = rows.size() < STEP_ROWS ? range.last() : rows.getLast().lastSeq();
      commit(sql ->
          sql.update(
              "UPDATE sessions SET packed_seq = ? WHERE key = ? AND " + store.ownership(),
              reached,
              session));
      after = reached;
    }
  }

  private static List<Run> joined(List<Run> rows) {
    List<Run> runs = new ArrayList<>();
    rows.stream()
        .filter(Run::canBePacked)
        .forEach(row ->
            runs.add(
                !runs.isEmpty() && runs.getLast().hasRoomFor(row)
                    ? runs.removeLast().and(row)
                    : row));
    return runs;
  }

  /** Returns the base for the next one: the same if it has halved this pack, and else this. */
  private EventBatch pack(long session, Run run, @Nullable EventBatch base) {
    ByteSink sink = new ByteSink((int) run.bytes());
    store
        .read(
            "SELECT lines FROM events WHERE session = ? AND last_seq BETWEEN ? AND ? AND size IS NULL ORDER BY last_seq",
            row -> row.getBytes(1),
            session,
            run.firstSeq(),
            run.lastSeq())
        .forEach(sink::add);
    byte[] lines = sink.toArray();
    if (lines.length != run.bytes()) {
      throw overtaken();
    }
    byte[] alone = Packs.pack(lines, null);
    if (base != null) {
      byte[] difference = Packs.pack(lines, base.lines());
      if (difference.length < alone.length / 2) {
        replace(session, run, difference, base.lastSeq());
        return base;
      }
    }
    replace(session, run, alone, null);
    return new EventBatch(run.firstSeq(), run.lastSeq(), lines);
  }

  /** The run's last row becomes the pack, and so keeps the chain's head. */
  private void replace(long session, Run run, byte[] pack, @Nullable Long base) {
    commit(sql -> {
      int rows =
          sql.update(
                  "DELETE FROM events WHERE session = ? AND last_seq >= ? AND last_seq < ? AND size IS NULL",
                  session,
                  run.firstSeq(),
                  run.lastSeq())
              + sql.update(
                  "UPDATE events SET first_seq = ?, lines = ?, size = ?, base = ? WHERE session = ? AND last_seq = ? AND size IS NULL",
                  run.firstSeq(),
                  pack,
                  run.bytes(),
                  base,
                  session,
                  run.lastSeq());
      if (rows != run.rows()) {
        throw overtaken();
      }
    });
  }

  private static StoreException overtaken() {
    return new StoreException.Conflict("the session has been deleted, or another host packs it");
  }

  private void commit(Sql.Change change) {
    journal.write(new Write.Rows(null, change)).join();
  }
}
