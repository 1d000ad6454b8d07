package dev.stayline.feature.race;

import dev.stayline.core.OnBehalf;
import dev.stayline.feature.race.RaceOperations.StartRace;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.protocol.json.Json;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The races. Blocks. */
record RaceTable(Store store, Journal journal) {
  private static final int LISTED = 50;

  /**
   * A race. A stored format.
   *
   * @param host the one that starts its sessions
   * @param sessionIds in the order of the entrants
   * @param problems by session id
   */
  record Race(
      String id,
      StartRace request,
      String by,
      String host,
      String createdAt,
      List<String> sessionIds,
      Map<String, String> problems,
      boolean finished,
      @Nullable String winner) {
    Race with(Map<String, String> newProblems, boolean isFinished, @Nullable String itsWinner) {
      return new Race(
          id, request, by, host, createdAt, sessionIds, newProblems, isFinished, itsWinner);
    }
  }

  Optional<Race> find(String id) {
    return store.readOne("SELECT state FROM races WHERE id = ?", RaceTable::parse, id);
  }

  List<Race> latest() {
    return store.read(
        "SELECT state FROM races ORDER BY created_at DESC LIMIT ?", RaceTable::parse, LISTED);
  }

  List<Race> withSession(String sessionId) {
    return store
        .read("SELECT state FROM races WHERE state LIKE ?", RaceTable::parse, "%" + sessionId + "%")
        .stream()
        .filter(race -> race.sessionIds().contains(sessionId))
        .toList();
  }

  List<Race> unstarted() {
    return store.read("SELECT state FROM races WHERE started = 0", RaceTable::parse);
  }

  /** Leaves one that has this id as it is. */
  void add(Race race) {
    write(sql ->
        sql.update(
            "INSERT INTO races VALUES (?, ?, 0, ?) ON CONFLICT DO NOTHING",
            race.id(),
            race.createdAt(),
            Json.MAPPER.writeValueAsString(race)));
  }

  /** For a race whose sessions have all been started. */
  void save(Race race) {
    write(sql ->
        sql.update(
            "UPDATE races SET started = 1, state = ? WHERE id = ?",
            Json.MAPPER.writeValueAsString(race),
            race.id()));
  }

  void delete(String id) {
    write(sql -> sql.update("DELETE FROM races WHERE id = ?", id));
  }

  private void write(Sql.Change change) {
    OnBehalf.await(journal.write(new Write.Rows(null, change)));
  }

  private static Race parse(ResultSet row) throws SQLException {
    return Json.MAPPER.readValue(row.getString(1), Race.class);
  }
}
