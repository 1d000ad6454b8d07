package dev.stayline.feature.history;

import dev.stayline.ground.store.sql.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.text.Normalizer;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The words of sessions' messages. It is made from the journal and can be made again, so it is not
 * synced and takes no part in commits. Every method blocks; one thread writes, and any may search.
 */
public abstract class SearchIndex implements AutoCloseable {
  /** A whole message, known by its first event. */
  record Message(long seq, String at, String voice, String text) {}

  /**
   * How far a session has been read.
   *
   * @param createdAt tells it from an earlier session with the same id
   * @param resumeAt the first event of a message that may yet go on
   */
  public record Progress(String createdAt, long resumeAt, long lastSeq) {}

  /** Words that must follow one another. If it is a prefix, the last may go on. */
  record Term(String words, boolean prefix) {}

  record Found(String sessionId, Message message) {}

  /** Scripts that have no spaces. Each character counts as a word, and a word as a phrase. */
  private static final Pattern UNSPACED =
      Pattern.compile(
          "[\\p{IsHan}\\p{IsHiragana}\\p{IsKatakana}\\p{IsThai}\\p{IsLao}\\p{IsKhmer}]");

  private final String progressTable;

  SearchIndex(String progressTable) {
    this.progressTable = progressTable;
  }

  /** Prepares a text or a term for being cut into words. */
  static String spaced(String text) {
    // The pattern costs more than all the rest of indexing.
    return text.chars().allMatch(c -> c < 0x80)
        ? text
        : UNSPACED.matcher(Normalizer.normalize(text, Normalizer.Form.NFKC)).replaceAll(" $0 ");
  }

  public Optional<Progress> progress(String sessionId) {
    String query =
        "SELECT created_at, resume_at, last_seq FROM " + progressTable + " WHERE session = ?";
    Sql.Row<Progress> progress =
        row -> new Progress(row.getString(1), row.getLong(2), row.getLong(3));
    return read(query, progress, sessionId).stream().findFirst();
  }

  Set<String> sessions() {
    return Set.copyOf(read("SELECT session FROM " + progressTable, row -> row.getString(1)));
  }

  /** Reads the columns {@code session, seq, at, voice, text}. */
  static Found found(ResultSet row) throws SQLException {
    return new Found(
        row.getString(1),
        new Message(row.getLong(2), row.getString(3), row.getString(4), row.getString(5)));
  }

  abstract <T> List<T> read(String query, Sql.Row<T> row, @Nullable Object... parameters);

  /** Replaces a session's messages from an event on. */
  abstract void put(String sessionId, long fromSeq, List<Message> messages, Progress progress);

  public abstract void remove(String sessionId);

  /** Returns the messages that have all terms, the most recently indexed first. */
  abstract List<Found> search(List<Term> terms, @Nullable String sessionId, int skip, int limit);

  @Override
  public abstract void close();
}
