package dev.stayline.core.policy;

import java.text.Normalizer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Undoes what web pages and word processors do to a command or a path: spaces that do not break,
 * characters that cannot be seen, curly quotes and long dashes. A denial is compared in these forms
 * too, since it would otherwise look right and match nothing.
 */
final class PastedText {
  private static final Pattern INVISIBLE =
      Pattern.compile("[\\p{Cf}\\u034f\\u115f\\u1160\\ufe00-\\ufe0f]");
  private static final Pattern SPACE = Pattern.compile("[\\p{Z}\\p{Cc}\\u2800&&[^\\n]]");

  private PastedText() {}

  /**
   * Returns the text with each such character replaced by the plain one, and invisible ones left
   * out.
   */
  static String plain(String text) {
    return plain(text, "");
  }

  /**
   * Returns what a rule's text may have been meant as. An invisible character may stand within a
   * word, or between two.
   */
  static Stream<String> readings(String text) {
    return Stream.of(plain(text, ""), plain(text, " "))
        .map(String::strip)
        .filter(reading -> !reading.isEmpty())
        .distinct();
  }

  private static String plain(String text, String forInvisible) {
    String quoted =
        text.replaceAll("[\\u2018-\\u201b\\u2032\\u2039\\u203a]", "'")
            .replaceAll("[\\u201c-\\u201f\\u2033\\u00ab\\u00bb]", "\"");
    String visible =
        INVISIBLE
            .matcher(Normalizer.normalize(quoted, Normalizer.Form.NFKC))
            .replaceAll(forInvisible);
    return SPACE.matcher(visible).replaceAll(" ").replaceAll("[\\p{Pd}\\u2212]", "-");
  }
}
