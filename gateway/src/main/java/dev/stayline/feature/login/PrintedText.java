package dev.stayline.feature.login;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a login has printed for a person, without protocol messages and a terminal's escapes.
 *
 * @param text the finished lines
 * @param prompt an unfinished last line that asks for something
 * @param lastWords the end of standard error, or else of the output, which says why a command
 *     failed
 */
record PrintedText(String text, @Nullable String link, @Nullable String prompt, String lastWords) {
  static final PrintedText NONE = new PrintedText("", null, null, "");

  private static final int MAX_LINES = 30;
  private static final Pattern ESCAPES =
      Pattern.compile(
          "\\e\\][^\\a\\e]*(\\a|\\e\\\\)|\\e\\[[0-?]*[ -/]*[@-~]|[\\p{Cntrl}&&[^\\n\\t]]");
  private static final Pattern MESSAGES = Pattern.compile("(?m)^\\{.*|\\{\"jsonrpc\".*");
  private static final Pattern LINK = Pattern.compile("https?://[^\\s<>\"'`]*[^\\s<>\"'`.,;:)\\]]");
  private static final Pattern ABOUT_LOGIN =
      Pattern.compile("(?i)auth|log-?in|sign-?in|device|verif|activat");

  /** An address that could not be reached is no page to open. */
  private static final Pattern ABOUT_A_FAILURE = Pattern.compile("(?i)^(\\w+ )?(error|failed)\\b");

  static PrintedText of(String output, String errors) {
    List<String> lines = new ArrayList<>();
    String prompt = null;
    String lastWords = "";
    for (String stream : List.of(errors, output)) {
      String plain = MESSAGES.matcher(ESCAPES.matcher(stream).replaceAll("")).replaceAll("");
      int finished = plain.lastIndexOf('\n') + 1;
      String last = plain.substring(finished).strip();
      boolean asks = last.matches(".*[:>?\\])]");
      prompt = asks ? last : prompt;
      (asks ? plain.substring(0, finished) : plain)
          .lines()
          .filter(line -> !line.isBlank())
          .forEach(lines::add);
      lastWords = lastWords.isEmpty() ? last(3, lines) : lastWords;
    }
    List<String> links =
        Stream.concat(lines.stream(), Stream.ofNullable(prompt))
            .filter(ABOUT_A_FAILURE.asPredicate().negate())
            .flatMap(line -> LINK.matcher(line).results())
            .map(MatchResult::group)
            .toList();
    // An agent that tries again prints a new link, and others may lead to its manual.
    String link =
        Stream.concat(links.reversed().stream().filter(ABOUT_LOGIN.asPredicate()), links.stream())
            .findFirst()
            .orElse(null);
    return new PrintedText(last(MAX_LINES, lines), link, prompt, lastWords);
  }

  private static String last(int count, List<String> lines) {
    return String.join("\n", lines.subList(Math.max(0, lines.size() - count), lines.size()));
  }
}
