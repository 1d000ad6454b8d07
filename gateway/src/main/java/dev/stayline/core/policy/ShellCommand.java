package dev.stayline.core.policy;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A command line, read just far enough to be sure that it is simple, or to suspect what it holds.
 */
final class ShellCommand {
  /** Outside quotes, only these mean themselves in every shell. */
  private static final String PLAIN = "_-+./:=,@%^";

  /** These act even inside double quotes. */
  private static final String ACTIVE = "$`\\!";

  private static final Pattern BETWEEN_FRAGMENTS = Pattern.compile("[\\s;&|<>(){}`=,]+");

  /** Programs and options that read all that is below the folder in which they run, unasked. */
  private static final Pattern WALKS_FOLDER =
      Pattern.compile(
          "(.*/)?(rg|ag|ack|rgrep|find|fd|fdfind|tree|du|tar|zip|rsync)|-[a-zA-Z]*[rR][a-zA-Z]*|--(dereference-)?recursive|recurse|--no-index");

  /** A command may be quoted inside another, as by {@code sh -c}. */
  private static final int MAX_NESTING = 3;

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

  /**
   * Returns whatever in it might name a file: its words, those of commands quoted in it, and
   * options' values.
   */
  Stream<String> possiblePaths() {
    boolean walks =
        fragments.stream().anyMatch(fragment -> WALKS_FOLDER.matcher(fragment).matches());
    boolean walksRoot = walks && hasRootAsArgument(text, MAX_NESTING);
    List<String> certainWords = simpleWords(text);
    Stream<String> named =
        Stream.concat(fragments.stream(), looseWords(text, MAX_NESTING))
            .flatMap(word ->
                Stream.concat(
                    Stream.of(word), Pattern.compile("[=:,]|^-\\w|^@").splitAsStream(word)))
            // In a script or a file's text, a lone slash is seldom the root folder.
            .filter(word ->
                !word.isEmpty()
                    && (walksRoot || certainWords.contains(word) || !word.matches("/[/*]*")));
    return walks ? Stream.concat(Stream.of("."), named) : named;
  }

  /** Says whether a lone slash is an argument of {@code cd}, or of a command that walks folders. */
  private static boolean hasRootAsArgument(String line, int nesting) {
    return commandsIn(line).stream()
        .anyMatch(words ->
            (words.stream().anyMatch(word -> word.matches("/[/*]*"))
                    && words.stream()
                        .anyMatch(word ->
                            word.matches("cd|pushd") || WALKS_FOLDER.matcher(word).matches()))
                || (nesting > 1
                    && words.stream()
                        .anyMatch(
                            word -> !word.equals(line) && hasRootAsArgument(word, nesting - 1))));
  }

  private static Stream<String> looseWords(String line, int nesting) {
    return commandsIn(line).stream()
        .flatMap(List::stream)
        .flatMap(each ->
            nesting > 1 && !each.equals(line)
                ? Stream.concat(Stream.of(each), looseWords(each, nesting - 1))
                : Stream.of(each));
  }

  /**
   * Splits as a shell would at spaces and operators, and so keeps a quoted path with spaces whole.
   */
  private static List<List<String>> commandsIn(String line) {
    List<List<String>> commands = new ArrayList<>();
    List<String> words = new ArrayList<>();
    StringBuilder word = new StringBuilder();
    char quote = 0;
    boolean escaped = false;
    for (int i = 0; i < line.length(); i++) {
      char c = line.charAt(i);
      if (escaped) {
        word.append(c);
        escaped = false;
      } else if (c == '\\' && quote != '\'') {
        escaped = true;
      } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
        quote = quote == 0 ? c : 0;
      } else if (quote == 0 && " \t\n;&|<>()`".indexOf(c) >= 0) {
        words.add(word.toString());
        word.setLength(0);
        if (c != ' ' && c != '\t') {
          commands.add(words);
          words = new ArrayList<>();
        }
      } else {
        word.append(c);
      }
    }
    words.add(word.toString());
    commands.add(words);
    return commands;
  }

  /** Returns its words, which unlike its {@link #fragments} may have spaces. */
  Stream<String> words() {
    return looseWords(text, MAX_NESTING).filter(word -> !word.isEmpty());
  }

  /** Says whether a path, alone or as an option's value, goes up a folder. */
  static boolean climbs(String word) {
    return word.contains("../") || word.matches("(?s)(.*[/=:,]|-\\w+)?\\.\\.");
  }

  /**
   * Returns the words of one command with no operator, redirection or expansion, and otherwise
   * none.
   */
  static List<String> simpleWords(String line) {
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
