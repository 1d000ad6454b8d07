package dev.stayline.feature.history;

import static java.util.stream.Collectors.joining;

import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.postgres.Postgres;
import dev.stayline.ground.store.sql.Connections;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.protocol.operation.None;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One index for all hosts, any of which may index any session. Words are cut here, as FTS5 cuts
 * them, so that neither the server's locale nor its dictionaries change what is found. A GIN index
 * finds the messages that have the words, and a phrase is then looked for in their order.
 */
public final class PostgresSearchIndex extends SearchIndex {
  private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}\\p{Co}\\p{M}]+");
  private static final Pattern ACCENTS = Pattern.compile("(?<=\\p{IsLatin})[\\u0300-\\u036f]+");

  /** In characters. PostgreSQL takes 2,046 bytes. */
  private static final int MAX_WORD = 200;

  /**
   * A vector may have 1 MiB. A message with more distinct words than this is scanned for every
   * query.
   */
  private static final int MAX_VECTOR_CHARS = 150_000;

  private static final String OVERFULL = "-";

  private final Connections connections;

  public PostgresSearchIndex(Postgres database) {
    super("search_progress");
    connections = database.pool(2);
  }

  @Override
  void put(String sessionId, long fromSeq, List<Message> messages, Progress progress) {
    List<List<Object>> rows = messages.stream().map(message -> rowOf(sessionId, message)).toList();
    write(
        sessionId,
        sql -> {
          // Another host may have put the session back, and going on from here would leave a hole.
          if (fromSeq > 1
              && !sql.execute(
                  "SELECT 1 FROM search_progress WHERE session = ? AND created_at = ? AND resume_at >= ?",
                  sessionId,
                  progress.createdAt(),
                  fromSeq)) {
            throw new StoreException.Conflict("another host is indexing the session " + sessionId);
          }
          sql.update(
              "DELETE FROM search_passages WHERE session = ? AND seq >= ?", sessionId, fromSeq);
          sql.updateEach(
              """
              INSERT INTO search_passages (session, seq, at, voice, text, words, vector)
              VALUES (?, ?, ?, ?, ?, ?, array_to_tsvector(string_to_array(?, ' ')))
              """,
              rows);
          return sql.update(
              """
              INSERT INTO search_progress VALUES (?, ?, ?, ?) ON CONFLICT (session) DO UPDATE
              SET created_at = excluded.created_at, resume_at = excluded.resume_at, last_seq = excluded.last_seq
              """,
              sessionId,
              progress.createdAt(),
              progress.resumeAt(),
              progress.lastSeq());
        });
  }

  private static List<Object> rowOf(String sessionId, Message message) {
    List<String> words = wordsOf(message.text());
    String distinct = String.join(" ", new LinkedHashSet<>(words));
    return List.of(
        sessionId,
        message.seq(),
        message.at(),
        message.voice(),
        message.text(),
        " " + String.join(" ", words) + " ",
        distinct.length() > MAX_VECTOR_CHARS ? OVERFULL : distinct);
  }

  @Override
  public void remove(String sessionId) {
    write(
        sessionId,
        sql ->
            sql.update("DELETE FROM search_passages WHERE session = ?", sessionId)
                + sql.update("DELETE FROM search_progress WHERE session = ?", sessionId));
  }

  private void write(String sessionId, Connections.Use<Integer> work) {
    connections.use(
        "index for search in",
        sql -> {
          sql.transaction(() -> {
            sql.execute(
                "SELECT set_config('synchronous_commit', 'off', true), pg_advisory_xact_lock(1, hashtext(?))",
                sessionId);
            work.on(sql);
          });
          return None.NONE;
        });
  }

  @Override
  List<Found> search(List<Term> terms, @Nullable String sessionId, int skip, int limit) {
    List<String> lexemes = new ArrayList<>();
    List<String> phrases = new ArrayList<>();
    for (Term term : terms) {
      List<String> words = wordsOf(term.words());
      if (!words.isEmpty()) {
        // A word has no quote or backslash.
        lexemes.add(
            words.stream().map(word -> "'" + word + "'").collect(joining(" & "))
                + (term.prefix() ? ":*" : ""));
        phrases.add("% " + String.join(" ", words) + (term.prefix() ? "%" : " %"));
      }
    }
    if (phrases.isEmpty()) {
      return List.of();
    }
    String query = "(%s) | '%s'".formatted(String.join(" & ", lexemes), OVERFULL);
    return read(
        """
        SELECT session, seq, at, voice, text FROM search_passages
        WHERE vector @@ ?::tsquery AND words LIKE ALL (string_to_array(?, '|')) AND session = coalesce(?, session)
        ORDER BY id DESC LIMIT ? OFFSET ?
        """,
        SearchIndex::found,
        query,
        String.join("|", phrases),
        sessionId,
        limit,
        skip);
  }

  @Override
  <T> List<T> read(String query, Sql.Row<T> row, @Nullable Object... parameters) {
    return connections.use("search", sql -> sql.query(query, row, parameters));
  }

  private static List<String> wordsOf(String text) {
    String plain =
        ACCENTS
            .matcher(Normalizer.normalize(SearchIndex.spaced(text), Normalizer.Form.NFD))
            .replaceAll("");
    return WORD.matcher(
            Normalizer.normalize(plain, Normalizer.Form.NFC)
                .toLowerCase(Locale.ROOT)
                .replace('ς', 'σ'))
        .results()
        .map(MatchResult::group)
        .map(word ->
            word.codePointCount(0, word.length()) > MAX_WORD
                ? word.substring(0, word.offsetByCodePoints(0, MAX_WORD))
                : word)
        .toList();
  }

  @Override
  public void close() {
    connections.close();
  }
}
