package dev.stayline.protocol;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** What confines an agent. */
public enum SandboxKind {
  BUBBLEWRAP,
  LANDLOCK,
  SEATBELT,
  OFF;

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
