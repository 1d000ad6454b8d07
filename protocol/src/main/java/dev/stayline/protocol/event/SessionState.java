package dev.stayline.protocol.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;

/** What a session is doing. */
public enum SessionState {
  @JsonProperty("starting")
  STARTING,
  @JsonProperty("idle")
  IDLE,
  @JsonProperty("running")
  RUNNING,
  @JsonProperty("requires-action")
  REQUIRES_ACTION,
  @JsonProperty("asleep")
  ASLEEP,
  @JsonProperty("interrupted")
  INTERRUPTED,
  @JsonProperty("closed")
  CLOSED;

  public static SessionState parse(String name) {
    return valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_'));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
