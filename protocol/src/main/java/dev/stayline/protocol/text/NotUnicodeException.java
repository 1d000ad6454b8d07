package dev.stayline.protocol.text;

/** A file is neither UTF-8, nor UTF-16 with a byte-order mark. */
public final class NotUnicodeException extends Exception {
  private static final long serialVersionUID = 1;

  private final long line;

  NotUnicodeException(long line) {
    super("line " + line + " is not UTF-8");
    this.line = line;
  }

  public long line() {
    return line;
  }
}
