package dev.stayline.feature.race;

import dev.stayline.core.DeviceCaller;
import dev.stayline.core.session.history.Titles;
import dev.stayline.feature.race.RaceOperations.FinishRace;
import dev.stayline.feature.race.RaceOperations.StartRace;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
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
   * @param cleared the sessions that have been cleared away, and are the user's to bring back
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
      @Nullable String winner,
      List<String> cleared,
      @Nullable Claim claim) {
    String title() {
      return Titles.from(request.text());
    }

    Race withProblems(Map<String, String> all) {
      return new Race(
          id, request, by, host, createdAt, sessionIds, all, finished, winner, cleared, claim);
    }

    Race under(@Nullable Claim next) {
      return new Race(
          id, request, by, host, createdAt, sessionIds, problems, finished, winner, cleared, next);
    }

    Race wonBy(@Nullable String sessionId) {
      return new Race(
          id, request, by, host, createdAt, sessionIds, problems, true, sessionId, cleared, claim);
    }

    Race withCleared(String sessionId) {
      return new Race(
          id,
          request,
          by,
          host,
          createdAt,
          sessionIds,
          problems,
          finished,
          winner,
          Stream.concat(cleared.stream(), Stream.of(sessionId)).toList(),
          claim);
    }
  }

  /** Who is finishing a race, and how. A stored format. */
  record Claim(FinishRace request, String by, String host, long millis) {}

  private Optional<Race> find(String id) {
    return store.readOne("SELECT state FROM races WHERE id = ?", RaceTable::parse, id);
  }

  Race get(String id) {
    return find(id)
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "There is no race '%s'; `stayline race` lists them", Excerpt.of(id, 128)));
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

  List<Race> beingFinished() {
    return store.read("SELECT state FROM races WHERE started = 2", RaceTable::parse);
  }

  /**
   * Stores a claim, and says whether it holds: the race had started, and nobody else had changed
   * it.
   */
  boolean claim(Race before, Race claimed) {
    write(sql ->
        sql.update(
            "UPDATE races SET started = 2, state = ? WHERE id = ? AND started <> 0 AND state = ?",
            Json.MAPPER.writeValueAsString(claimed),
            before.id(),
            Json.MAPPER.writeValueAsString(before)));
    return find(before.id()).filter(claimed::equals).isPresent();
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
            "UPDATE races SET started = ?, state = ? WHERE id = ?",
            race.claim() == null ? 1 : 2,
            Json.MAPPER.writeValueAsString(race),
            race.id()));
  }

  void delete(String id) {
    write(sql -> sql.update("DELETE FROM races WHERE id = ?", id));
  }

  private void write(Sql.Change change) {
    DeviceCaller.await(journal.write(new Write.Rows(null, change)));
  }

  private static Race parse(ResultSet row) throws SQLException {
    return Json.MAPPER.readValue(row.getString(1), Race.class);
  }
}
