package dev.stayline.ground.store.sql;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.operation.None;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Copies all that is stored from one database to an empty one, in either dialect. */
public final class Tables {
  private static final int PAGE_BYTES = 4 << 20;
  private static final int PAGE_ROWS = 256;

  private record Table(String name, String columns) {}

  private static final List<Table> ALL =
      List.of(
          new Table(
              "sessions",
              "key, id, agent, cwd, raw, title, state, unread, queued, last_seq, created_at, updated_at, head, process_id, output_offset, announced_seq, progress, archived, standing, packed_seq"),
          new Table("checkpoints", "session, facts, input"),
          new Table("events", "session, last_seq, first_seq, head, lines, size, base"),
          new Table("submissions", "session, id, seq"),
          new Table(
              "devices",
              "id, name, role, token_hash, created_at, kind, created_by, session_id, expires_at, revoked_at, last_seen_at, suspended, disowned"),
          new Table("pairings", "code_hash, role, created_by, expires_at"),
          new Table("audit", "id, at, action, by_device, address, device_id, session_id, detail"),
          new Table("settings", "name, value"),
          new Table("notices", "session_id, receiver, created_at, notice"),
          new Table("review_items", "session_id, kind, name, value"),
          new Table(
              "usage",
              "at, session_id, agent, model, repository, turns, seconds, input_tokens, output_tokens, cached_tokens, cost_micros, currency, estimated, without_tokens, without_cost, quota"),
          new Table("schedules", "id, version, due_at, state"),
          new Table("races", "id, created_at, started, state"),
          new Table("rooms", "key, id, session_id, descriptor, open, present"),
          new Table("room_lines", "key, room, line"));

  private Tables() {}

  public static String names() {
    return ALL.stream().map(Table::name).collect(joining(", "));
  }

  /**
   * The caller holds a snapshot of {@code from} and a transaction on {@code to}. Deleted history is
   * left behind.
   */
  public static void copy(Sql from, Sql to) throws SQLException {
    for (Table table : ALL) {
      copy(table, from, to);
    }
  }

  private static void copy(Table table, Sql from, Sql to) throws SQLException {
    int width = table.columns().split(",").length;
    String insert =
        "INSERT INTO %s (%s) VALUES (%s)"
            .formatted(
                table.name(), table.columns(), String.join(", ", Collections.nCopies(width, "?")));
    String live =
        table.name().equals("events") ? " WHERE session IN (SELECT key FROM sessions)" : "";
    List<List<@Nullable Object>> page = new ArrayList<>();
    AtomicLong bytes = new AtomicLong();
    from.forEach(
        "SELECT %s FROM %s%s".formatted(table.columns(), table.name(), live),
        rows -> {
          List<@Nullable Object> row = new ArrayList<>();
          for (int i = 1; i <= width; i++) {
            Object value = rows.getObject(i);
            bytes.addAndGet(value instanceof byte[] blob ? blob.length : 0);
            row.add(value);
          }
          page.add(row);
          if (bytes.get() >= PAGE_BYTES || page.size() >= PAGE_ROWS) {
            to.updateEach(insert, page);
            page.clear();
            bytes.set(0);
          }
          return None.NONE;
        });
    to.updateEach(insert, page);
  }
}
