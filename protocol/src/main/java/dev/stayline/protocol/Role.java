package dev.stayline.protocol;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;

/** What a device may do. Each role includes those before it. */
public enum Role {
  @JsonProperty("observer")
  OBSERVER,
  @JsonProperty("driver")
  DRIVER,
  @JsonProperty("owner")
  OWNER;

  public boolean includes(Role other) {
    return compareTo(other) >= 0;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
