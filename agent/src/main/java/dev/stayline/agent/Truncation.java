package dev.stayline.agent;

import java.util.List;
import java.util.regex.Pattern;

/**
 * Notices a server that drops the start of a conversation without a word, as Ollama does. It then
 * reports fewer input tokens than the conversation must have.
 */
final class Truncation {
  /** Each of these takes a token or more, with very few exceptions. */
  private static final Pattern WORD = Pattern.compile("\\p{IsLatin}{1,16}|\\p{L}{1,4}|\\p{N}{1,3}");

  /** The tools alone take more. A count below this is no measure of the whole request. */
  private static final long FEWEST_TOKENS = 256;

  private Truncation() {}

  static boolean isShownBy(
      ModelApi.Reply reply, List<ModelContext.Entry> conversation, ModelContext.Model model) {
    long read = reply.inputTokens;
    long words = 0;
    long atLeast = 0;
    boolean inThisTurn = true;
    for (int i = conversation.size() - 1; i >= 0; i--) {
      ModelContext.Entry entry = conversation.get(i);
      words +=
          wordsIn(entry.text())
              + entry.calls().stream().mapToLong(call -> wordsIn(call.arguments())).sum();
      ModelContext.Source source = entry.source();
      // Servers forget the reasoning of earlier turns, which only a turn's first count is free of.
      boolean comparable =
          inThisTurn || (i > 0 && conversation.get(i - 1).kind() == ModelContext.Kind.USER);
      if (source != null
          && source.model().equals(model)
          && comparable
          && (source.inputTokens() != read || read >= FEWEST_TOKENS)) {
        atLeast = Math.max(atLeast, source.inputTokens() + words * 3 / 4);
      }
      inThisTurn &= entry.kind() != ModelContext.Kind.USER;
    }
    if (read >= FEWEST_TOKENS) {
      atLeast = Math.max(atLeast, words * 3 / 4);
    }
    // A router's counts vary with the server that it has picked.
    return read > 0 && read + (reply.fromOllama ? 0 : Math.max(FEWEST_TOKENS, read / 10)) < atLeast;
  }

  private static long wordsIn(String text) {
    return WORD.matcher(text).results().count();
  }
}
