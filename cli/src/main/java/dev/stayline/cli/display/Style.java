package dev.stayline.cli.display;

/** What a piece of text is, which decides its colour. */
public enum Style {
  /** The agent's own words. */
  REPLY(""),
  PLAIN(""),
  USER("1;36"),
  FAINT("2"),
  GOOD("32"),
  BAD("31"),
  ASK("1;33");

  private final String code;

  Style(String code) {
    this.code = code;
  }

  /** Colours text that is printable already. */
  public String paint(String text, boolean colour) {
    return !colour || code.isEmpty() || text.isEmpty()
        ? text
        : "\u001b[" + code + "m" + text + "\u001b[0m";
  }
}
