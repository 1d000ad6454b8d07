package dev.stayline.protocol.text;

/** Takes a part of a text, and never half of a character. */
public final class Excerpt {
  /** How much is read for each character that is wanted, since runs of spaces become one. */
  private static final int LOOK_AHEAD = 8;

  private Excerpt() {}

  /** Returns the start on one line, in at most {@code length} characters. A cut is marked. */
  public static String of(String text, int length) {
    String start = text.substring(0, boundary(text, LOOK_AHEAD * length));
    String line = OneLine.of(start);
    int characters = line.codePointCount(0, line.length());
    return characters <= length && start.length() == text.length()
        ? line
        : line.substring(0, line.offsetByCodePoints(0, Math.min(characters, length - 1))) + "…";
  }

  /** Returns the end as it is, in at most {@code length} chars. */
  public static String end(String text, int length) {
    int from = Math.max(0, text.length() - length);
    return text.substring(boundary(text, from) == from ? from : from + 1);
  }

  /** As {@link #end}, with a mark in the place of what is left out. */
  public static String markedEnd(String text, int length) {
    return text.length() <= length ? text : "…" + end(text, length);
  }

  /** Returns the last place, up to an index, at which a text can be cut. */
  public static int boundary(CharSequence text, int index) {
    if (index >= text.length()) {
      return text.length();
    }
    return index > 0 && Character.isLowSurrogate(text.charAt(index)) ? index - 1 : index;
  }
}
