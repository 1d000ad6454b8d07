package dev.stayline.cli.display;

/** Where a transcript goes. Implementations make the text printable. */
public interface Screen {
  /** Goes on with running text. A change of style starts a new line. */
  void stream(Style style, String text);

  /** Ends the running text's line, if one is open. */
  void endLine();

  /** Shows text on lines of its own. */
  default void line(Style style, String text) {
    endLine();
    stream(style, text + "\n");
  }
}
