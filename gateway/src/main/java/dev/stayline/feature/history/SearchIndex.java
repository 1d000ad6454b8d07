package dev.stayline.feature.history;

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
public interface SearchIndex extends AutoCloseable {
  /** A whole message, known by its first event. */
  record Message(long seq, String at, String voice, String text) {}

  /**
   * How far a session has been read.
   *
   * @param createdAt tells it from an earlier session with the same id
   * @param resumeAt the first event of a message that may yet go on
   */
  record Progress(String createdAt, long resumeAt, long lastSeq) {}

  /** Words that must follow one another. If it is a prefix, the last may go on. */
  record Term(String words, boolean prefix) {}

  record Found(String sessionId, Message message) {}

  /** Scripts that have no spaces. Each character counts as a word, and a word as a phrase. */
  Pattern UNSPACED =
      Pattern.compile(
          "[\\p{IsHan}\\p{IsHiragana}\\p{IsKatakana}\\p{IsThai}\\p{IsLao}\\p{IsKhmer}]");

  /** Prepares a text or a term for being cut into words. */
  static String spaced(String text) {
    // The pattern costs more than all the rest of indexing.
    return text.chars().allMatch(c -> c < 0x80)
        ? text
        : UNSPACED.matcher(Normalizer.normalize(text, Normalizer.Form.NFKC)).replaceAll(" $0 ");
  }

  Optional<Progress> progress(String sessionId);

  Set<String> sessions();

  /** Replaces a session's messages from an event on. */
  void put(String sessionId, long fromSeq, List<Message> messages, Progress progress);

  void remove(String sessionId);

  /** Returns the messages that have all terms, the most recently indexed first. */
  List<Found> search(List<Term> terms, @Nullable String sessionId, int skip, int limit);

  @Override
  void close();
}
