package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The search of what has been said. */
@OperationGroup.Listed(as = "search")
public final class SearchOperations implements OperationGroup {
  public static final Operation<SearchSessions, HitPage> SEARCH =
      new Operation<>(
              "session.search",
              Role.OBSERVER,
              SearchSessions.class,
              HitPage.class,
              "Finds the messages that have words starting with all of those in `query`, and any \"quoted phrase\", newest first. Case and accents do not count.")
          .openTo(Guests.SHARE_LINKS)
          .asTool(ToolOffer.reading(Toolset.CORE))
          .openToAgents();

  private SearchOperations() {}

  public record SearchSessions(
      String query, @Nullable String sessionId, @Nullable Integer skip, @Nullable Integer limit) {
    public SearchSessions {
      if (query.length() > 500 || query.codePoints().noneMatch(Character::isLetterOrDigit)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'query' needs a word, and has at most 500 characters");
      }
    }
  }

  /** While it is {@code indexing}, recent messages may be missing. */
  public record HitPage(List<Hit> hits, boolean more, boolean indexing) {}

  /**
   * A message.
   *
   * @param seq its first event
   * @param voice {@code user}, {@code agent}, {@code thought}, {@code tool}, {@code plan}, {@code
   *     question} or {@code notice}
   */
  public record Hit(
      String sessionId,
      @Nullable String title,
      long seq,
      String at,
      String voice,
      String excerpt) {}
}
