package dev.stayline.protocol;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** What a device may do. Each role includes those before it. */
public enum Role {
  OBSERVER,
  DRIVER,
  OWNER;

  public boolean includes(Role other) {
    return compareTo(other) >= 0;
  }

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
