package dev.stayline.feature.history;

import static java.util.stream.Collectors.joining;

import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.ground.store.sqlite.Sqlite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** FTS5, in a file of its own, so that indexing never holds the journal's lock. */
public final class SqliteSearchIndex extends SearchIndex {
  private static final int FORMAT = 1;

  private static final String SCHEMA =
      """
      CREATE TABLE progress (session TEXT PRIMARY KEY, created_at TEXT NOT NULL, resume_at INTEGER NOT NULL, last_seq INTEGER NOT NULL) STRICT;
      CREATE TABLE passages (id INTEGER PRIMARY KEY, session TEXT NOT NULL, seq INTEGER NOT NULL, at TEXT NOT NULL, voice TEXT NOT NULL, text TEXT NOT NULL) STRICT;
      CREATE INDEX passages_by_session ON passages (session, seq);
      CREATE VIRTUAL TABLE words USING fts5(text, content='', contentless_delete=1, tokenize="unicode61 remove_diacritics 2 categories 'L* N* Co M*'");
      PRAGMA user_version = %d
      """
          .formatted(FORMAT);

  private final Sql writer;
  private final Sql reader;

  /** A file that is damaged or of another format is made afresh. */
  public SqliteSearchIndex(Path file) {
    super("progress");
    try {
      if (!isUsable(file)) {
        for (String suffix : List.of("", "-wal", "-shm")) {
          Files.deleteIfExists(Path.of(file + suffix));
        }
        try (Sql fresh = Sqlite.connect(file)) {
          fresh.execute("PRAGMA journal_mode = WAL");
          fresh.transaction(() -> fresh.script(SCHEMA));
        }
      }
      writer = Sqlite.connect(file);
      writer.script("PRAGMA synchronous = NORMAL");
      reader = Sqlite.connect(file);
    } catch (SQLException | IOException e) {
      throw failure(e);
    }
  }

  private static boolean isUsable(Path file) {
    try (Sql sql = Sqlite.connect(file)) {
      return sql.number("PRAGMA user_version") == FORMAT;
    } catch (SQLException damaged) {
      return false;
    }
  }

  @Override
  void put(String sessionId, long fromSeq, List<Message> messages, Progress progress) {
    write(() -> {
      erase(sessionId, fromSeq);
      for (Message message : messages) {
        writer.update(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)",
            sessionId,
            message.seq(),
            message.at(),
            message.voice(),
            message.text());
        writer.update(
            "INSERT INTO words (rowid, text) VALUES (last_insert_rowid(), ?)",
            SearchIndex.spaced(message.text()));
      }
      writer.update(
          "REPLACE INTO progress VALUES (?, ?, ?, ?)",
          sessionId,
          progress.createdAt(),
          progress.resumeAt(),
          progress.lastSeq());
    });
  }

  @Override
  public void remove(String sessionId) {
    write(() -> {
      erase(sessionId, 0);
      writer.update("DELETE FROM progress WHERE session = ?", sessionId);
    });
  }

  private void erase(String sessionId, long fromSeq) throws SQLException {
    writer.update(
        "DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE session = ? AND seq >= ?)",
        sessionId,
        fromSeq);
    writer.update("DELETE FROM passages WHERE session = ? AND seq >= ?", sessionId, fromSeq);
  }

  @Override
  List<Found> search(List<Term> terms, @Nullable String sessionId, int skip, int limit) {
    // In quotes, nothing is FTS5's syntax.
    String match =
        terms.stream()
            .map(term ->
                "\""
                    + SearchIndex.spaced(term.words()).replaceAll("[\"\\x00]", " ")
                    + "\""
                    + (term.prefix() ? "*" : ""))
            .collect(joining(" "));
    return read(
        """
        SELECT session, seq, at, voice, passages.text FROM words CROSS JOIN passages ON id = words.rowid
        WHERE words MATCH ? AND session = coalesce(?, session) ORDER BY words.rowid DESC LIMIT ? OFFSET ?
        """,
        SearchIndex::found,
        match,
        sessionId,
        limit,
        skip);
  }

  @Override
  <T> List<T> read(String query, Sql.Row<T> row, @Nullable Object... parameters) {
    synchronized (reader) {
      try {
        return reader.query(query, row, parameters);
      } catch (SQLException e) {
        throw failure(e);
      }
    }
  }

  private void write(Sql.Work work) {
    try {
      writer.transaction(work);
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  private static StoreException failure(Exception cause) {
    return new StoreException(
        "the search index failed, and is made again if search.db is deleted: " + cause.getMessage(),
        cause);
  }

  @Override
  public void close() {
    synchronized (reader) {
      try (writer) {
        reader.close();
      } catch (SQLException e) {
        throw failure(e);
      }
    }
  }
}
