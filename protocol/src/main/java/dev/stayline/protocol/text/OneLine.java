package dev.stayline.protocol.text;

import java.util.regex.Pattern;

/** Makes a title or a name into one line that no terminal, header or log would act on. */
public final class OneLine {
  /** A terminal's control sequences, which say nothing to a reader. */
  private static final Pattern SEQUENCES =
      Pattern.compile(
          "\\e(?:\\[[0-?]{0,64}[ -/]{0,8}[@-~]|\\][^\\a\\e\\n]{0,2048}(?:\\a|\\e\\\\))");

  /** The overrides that make text read in another order. */
  private static final Pattern REORDERING = Pattern.compile("[\\u202a-\\u202e\\u2066-\\u2069]");

  private static final Pattern BREAKS = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp} ]+");

  private OneLine() {}

  /** Drops control sequences, and makes each run of spaces, line breaks and controls one space. */
  public static String of(String text) {
    String visible = REORDERING.matcher(SEQUENCES.matcher(text).replaceAll("")).replaceAll("");
    return BREAKS.matcher(visible).replaceAll(" ").strip();
  }
}
