package dev.stayline.policy;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A command line, read just far enough to be sure that it is simple, or to suspect what it holds.
 */
final class ShellCommand {
  /** Outside quotes, only these mean themselves in every shell. */
  private static final String PLAIN = "_-+./:=,@%^";

  /** These act even inside double quotes. */
  private static final String ACTIVE = "$`\\!";

  private static final Pattern BETWEEN_FRAGMENTS = Pattern.compile("[\\s;&|<>(){}`=,]+");

  private final String text;
  private final List<String> fragments;

  ShellCommand(String text) {
    this.text = text;
    this.fragments =
        BETWEEN_FRAGMENTS
            .splitAsStream(text.replace("\\\n", "").replaceAll("['\"\\\\]", ""))
            .filter(fragment -> !fragment.isEmpty())
            .toList();
  }

  /**
   * Says whether this is exactly the rule's command, or a simple one that only adds arguments that
   * do not climb.
   */
  boolean isCoveredBy(String rule) {
    if (text.strip().equals(rule.strip())) {
      return true;
    }
    List<String> words = simpleWords(text);
    List<String> start = simpleWords(rule);
    return !start.isEmpty()
        && words.size() >= start.size()
        && words.subList(0, start.size()).equals(start)
        && words.stream().skip(start.size()).noneMatch(ShellCommand::climbs);
  }

  /**
   * Says whether the rule's words are anywhere in it and in order, whatever quotes or options are
   * between them.
   */
  boolean mentions(String rule) {
    List<String> wanted = new ShellCommand(rule).fragments;
    int found = 0;
    for (String fragment : fragments) {
      if (found < wanted.size()
          && (fragment.equals(wanted.get(found))
              || (found == 0 && fragment.endsWith("/" + wanted.getFirst())))) {
        found++;
      }
    }
    return wanted.isEmpty() ? text.contains(rule.strip()) : found == wanted.size();
  }

  /** Returns whatever might be a word to some shell. */
  List<String> fragments() {
    return fragments;
  }

  /** Says whether a path, alone or as an option's value, goes up a folder. */
  static boolean climbs(String word) {
    return word.contains("../") || word.matches("(?s)(.*[/=:,]|-\\w+)?\\.\\.");
  }

  /**
   * Returns the words of one command with no operator, redirection or expansion, and otherwise
   * none.
   */
  private static List<String> simpleWords(String line) {
    // Inside single quotes, fish reads this as a quote and other shells as the end.
    if (line.contains("\\'")) {
      return List.of();
    }
    List<String> words = new ArrayList<>();
    StringBuilder word = null;
    char quote = 0;
    for (char c : (line.strip() + " ").toCharArray()) {
      if (quote == 0 && (c == ' ' || c == '\t')) {
        if (word != null) {
          words.add(word.toString());
        }
        word = null;
        continue;
      }
      word = word == null ? new StringBuilder() : word;
      if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
        quote = quote == 0 ? c : 0;
      } else if (quote == 0
          ? Character.isLetterOrDigit(c) || PLAIN.indexOf(c) >= 0
          : quote == '\'' || ACTIVE.indexOf(c) < 0) {
        word.append(c);
      } else {
        return List.of();
      }
    }
    return quote == 0 ? words : List.of();
  }
}
