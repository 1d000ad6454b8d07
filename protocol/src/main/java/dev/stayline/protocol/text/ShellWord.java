package dev.stayline.protocol.text;

/** Makes any text into one word of a POSIX shell. */
public final class ShellWord {
  private ShellWord() {}

  public static String quoted(String text) {
    return "'" + text.replace("'", "'\\''") + "'";
  }
}
