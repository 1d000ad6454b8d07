package dev.stayline.protocol;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/**
 * Lets an agent reach a file or a folder that its sandbox would close.
 *
 * @param path absolute, or starting with {@code ~/}
 */
public record Grant(Grant.Right access, String path) {
  private static final int MAX_PATH = 4096;

  /** Writing includes reading. */
  public enum Right {
    READ,
    WRITE;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public Grant {
    if (!path.matches("(?s)/.*|~(/.*)?")
        || path.length() > MAX_PATH
        || path.chars().anyMatch(Character::isISOControl)) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A path to grant starts with / or ~/, and is one line of at most %d characters",
          MAX_PATH);
    }
  }

  @Override
  public String toString() {
    return access + " " + path;
  }
}
