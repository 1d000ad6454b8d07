package dev.stayline.feature.schedule;

import dev.stayline.core.DeviceCaller;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.protocol.json.Json;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * The schedules. Each change holds only if no other host has changed that schedule since. Blocks.
 */
record ScheduleTable(Store store, Journal journal) {
  private record Versioned(long version, String json) {}

  List<Schedule> all() {
    return store.read("SELECT state FROM schedules", row -> parse(row.getString(1))).stream()
        .sorted(
            Comparator.comparing(schedule -> schedule.spec.name(), String.CASE_INSENSITIVE_ORDER))
        .toList();
  }

  List<String> dueBy(long millis) {
    return store.read(
        "SELECT id FROM schedules WHERE due_at <= ?", row -> row.getString(1), millis);
  }

  void add(Schedule schedule) {
    write(sql ->
        sql.update(
            "INSERT INTO schedules VALUES (?, 1, ?, ?)",
            schedule.id,
            schedule.dueMillis(),
            Json.MAPPER.writeValueAsString(schedule)));
  }

  void delete(String id) {
    write(sql -> sql.update("DELETE FROM schedules WHERE id = ?", id));
  }

  /**
   * Returns the schedule as it is stored afterwards, unless it is gone. {@code edit} may run again.
   */
  Optional<Schedule> change(String id, Consumer<Schedule> edit) {
    while (true) {
      Versioned before =
          store
              .readOne(
                  "SELECT version, state FROM schedules WHERE id = ?",
                  row -> new Versioned(row.getLong(1), row.getString(2)),
                  id)
              .orElse(null);
      if (before == null) {
        return Optional.empty();
      }
      Schedule schedule = parse(before.json());
      edit.accept(schedule);
      String json = Json.MAPPER.writeValueAsString(schedule);
      AtomicBoolean held = new AtomicBoolean(true);
      if (!json.equals(before.json())) {
        write(sql ->
            held.set(
                sql.update(
                        "UPDATE schedules SET version = version + 1, due_at = ?, state = ? WHERE id = ? AND version = ?",
                        schedule.dueMillis(),
                        json,
                        id,
                        before.version())
                    > 0));
      }
      if (held.get()) {
        return Optional.of(schedule);
      }
    }
  }

  private void write(Sql.Change change) {
    DeviceCaller.await(journal.write(new Write.Rows(null, change)));
  }

  private static Schedule parse(String json) {
    return Json.MAPPER.readValue(json, Schedule.class);
  }
}
