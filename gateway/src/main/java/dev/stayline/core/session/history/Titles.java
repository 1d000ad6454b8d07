package dev.stayline.core.session.history;

import dev.stayline.protocol.text.Excerpt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names a session from a prompt, until its agent or its user does. */
public final class Titles {
  private static final int LENGTH = 60;

  private static final Pattern COURTESY =
      Pattern.compile(
          "(?i)^(?:(?:hi|hey|hello|ok|okay|so)[,!.] +|please,? +|(?:can|could|would) you +|i(?:'d like| would like| want| need) you to +)+");
  private static final Pattern SAYS_NOTHING =
      Pattern.compile("(?i)(hi|hey|hello)( \\w+)?[,!.]?|/[\\w:.-]+|```.*|[-=*_]+|");

  private Titles() {}

  /** Takes the first line that says something, without its Markdown and its courtesies. */
  public static String from(String prompt) {
    String prose =
        prompt.substring(0, Math.min(prompt.length(), 20_000)).replaceAll("(?s)```.*?```", "");
    String line =
        prose
            .lines()
            .map(String::strip)
            .filter(each -> !isWeak(each))
            .findFirst()
            .orElseGet(() -> prompt.strip().lines().findFirst().orElse(""))
            .replaceFirst("^(#+|[-*>]) +", "");
    String task = COURTESY.matcher(line).replaceFirst("");
    if (!task.equals(line) && !task.isEmpty()) {
      line =
          Character.toUpperCase(task.charAt(0))
              + task.substring(1).replaceFirst("(,? please)?\\?$", "");
    }
    Matcher sentence = Pattern.compile("^(.{20,%d}?)[.?!] ".formatted(LENGTH)).matcher(line);
    return line.length() > LENGTH && sentence.find() ? sentence.group(1) : Excerpt.of(line, LENGTH);
  }

  public static boolean isWeak(String title) {
    return SAYS_NOTHING.matcher(title).matches();
  }
}
