package dev.stayline.protocol.event;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** What a session is doing. */
public enum SessionState {
  STARTING,
  IDLE,
  RUNNING,
  REQUIRES_ACTION,
  ASLEEP,
  INTERRUPTED,
  CLOSED;

  public static SessionState parse(String name) {
    return valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_'));
  }

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
