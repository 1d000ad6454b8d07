package dev.stayline.protocol.wire;

import java.util.Locale;

/** Bytes that cannot be cut into messages. The message is a fixed category, never the bytes. */
public final class MalformedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What was wrong. */
  public enum Category {
    MESSAGE_TOO_LARGE,
    FRAME_TOO_LARGE,
    MALFORMED_FRAME
  }

  private final Category category;

  MalformedException(Category category) {
    super(category.name().toLowerCase(Locale.ROOT).replace('_', '-'));
    this.category = category;
  }

  public Category category() {
    return category;
  }
}
