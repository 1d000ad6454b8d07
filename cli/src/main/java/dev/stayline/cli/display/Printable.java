package dev.stayline.cli.display;

import dev.stayline.protocol.text.ShellWord;
import java.util.regex.Pattern;

/** Makes untrusted text safe for a terminal, without hiding any of what it says. */
public final class Printable {
  private static final Pattern COLOUR = Pattern.compile("\u001b\\[[0-9;]*m");
  private static final char CONTROL_PICTURES = '\u2400';

  private Printable() {}

  /**
   * Drops colours and carriage returns, and shows every other control character as a symbol. It
   * keeps no state, so a sequence that is split between two texts is harmless too.
   */
  public static String text(String text) {
    StringBuilder safe = new StringBuilder(text.length());
    COLOUR
        .matcher(text)
        .replaceAll("")
        .chars()
        .forEach(c -> {
          if (c < ' ' && c != '\n' && c != '\t') {
            safe.append(c == '\r' ? "" : String.valueOf((char) (CONTROL_PICTURES + c)));
          } else {
            safe.append(isHidden(c) ? '\ufffd' : (char) c);
          }
        });
    return safe.toString();
  }

  /** As {@link #text}, on one line. */
  public static String line(String text) {
    return text(text).replace('\n', ' ').replace('\t', ' ');
  }

  /** As {@link #line}, for a file's name, in which a line end or a tab must show. */
  public static String name(String name) {
    return text(
        name.replace('\n', '␊').replace('\r', '␍').replace('\t', '␉').replace('\u001b', '␛'));
  }

  /** As {@link #name}, quoted if a shell would not take it as one word. */
  public static String shellWord(String word) {
    return word.matches("[\\w./@:+-]+") ? word : ShellWord.quoted(name(word));
  }

  /** Escapes what JSON allows raw and a terminal would act on. The value stays the same. */
  public static String json(String json) {
    StringBuilder safe = new StringBuilder(json.length());
    json.chars()
        .forEach(c -> safe.append(isHidden(c) ? "\\u%04x".formatted(c) : String.valueOf((char) c)));
    return safe.toString();
  }

  /** Delete, the C1 controls, and the overrides that make text read in another order. */
  private static boolean isHidden(int c) {
    return (c >= 0x7f && c <= 0x9f) || (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  }
}
