package dev.stayline.feature.history;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.store.Store;
import dev.stayline.protocol.operation.SearchOperations.Hit;
import dev.stayline.protocol.operation.SearchOperations.HitPage;
import dev.stayline.protocol.operation.SearchOperations.SearchSessions;
import dev.stayline.protocol.text.Excerpt;
import java.text.Normalizer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Answers searches of what has been said. */
public record Search(Indexer indexer, SearchIndex index, Store store) {
  private static final Pattern TERM = Pattern.compile("[\"“„]([^\"“”]+)[\"”“]|[^\\s\"]+");
  private static final long CATCH_UP_SECONDS = 5;
  private static final int DEFAULT_HITS = 20;
  private static final int MAX_HITS = 100;
  private static final int EXCERPT_LENGTH = 200;

  /** Searches one session or, with none given, all. Blocks. */
  public HitPage find(SearchSessions request, @Nullable String sessionId) {
    boolean current =
        indexer.catchUp().completeOnTimeout(false, CATCH_UP_SECONDS, TimeUnit.SECONDS).join();
    List<SearchIndex.Term> terms =
        TERM.matcher(request.query())
            .results()
            .map(term ->
                new SearchIndex.Term(
                    requireNonNullElse(term.group(1), term.group()), term.group(1) == null))
            .filter(term -> term.words().codePoints().anyMatch(Character::isLetterOrDigit))
            .toList();
    int limit = Math.clamp(requireNonNullElse(request.limit(), DEFAULT_HITS), 1, MAX_HITS);
    List<SearchIndex.Found> found =
        index.search(terms, sessionId, requireNonNullElse(request.skip(), 0), limit + 1);
    return new HitPage(
        found.stream().limit(limit).flatMap(each -> hit(each, terms.getFirst()).stream()).toList(),
        found.size() > limit,
        !current);
  }

  /**
   * The index may not yet have heard that a session was deleted, or that its id has been used
   * again.
   */
  private Optional<Hit> hit(SearchIndex.Found found, SearchIndex.Term term) {
    SearchIndex.Message message = found.message();
    return store
        .session(found.sessionId())
        .map(stored -> stored.row().summary())
        .filter(session ->
            index
                .progress(session.sessionId())
                .filter(progress -> progress.createdAt().equals(session.createdAt()))
                .isPresent())
        .map(session ->
            new Hit(
                session.sessionId(),
                session.title(),
                message.seq(),
                message.at(),
                message.voice(),
                excerpt(message.text(), term.words())));
  }

  private static String excerpt(String text, String words) {
    String folded = fold(text);
    int at = folded.indexOf(fold(words));
    if (at < 0) {
      at =
          Pattern.compile("[\\p{L}\\p{N}]+")
              .matcher(fold(words))
              .results()
              .findFirst()
              .map(word -> folded.indexOf(word.group()))
              .orElse(0);
    }
    int start = Math.max(0, at - EXCERPT_LENGTH / 4);
    start = Excerpt.boundary(text, start);
    return (start > 0 ? "…" : "") + Excerpt.of(text.substring(start), EXCERPT_LENGTH);
  }

  /** Drops case and accents, and keeps every character's place. */
  private static String fold(String text) {
    char[] chars = text.toCharArray();
    for (int i = 0; i < chars.length; i++) {
      chars[i] =
          Character.toLowerCase(
              chars[i] < 0xc0
                  ? chars[i]
                  : Normalizer.normalize(String.valueOf(chars[i]), Normalizer.Form.NFD).charAt(0));
    }
    return new String(chars);
  }
}
