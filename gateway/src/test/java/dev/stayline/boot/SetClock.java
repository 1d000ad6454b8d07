package dev.stayline.boot;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;

/** A wall clock that runs, and that a test can set. */
public final class SetClock implements InstantSource {
  private volatile Duration ahead = Duration.ZERO;

  public SetClock(String instant) {
    set(instant);
  }

  public void set(String instant) {
    ahead = Duration.between(Instant.now(), Instant.parse(instant));
  }

  public void pass(Duration time) {
    set(instant().plus(time).toString());
  }

  @Override
  public Instant instant() {
    return Instant.now().plus(ahead);
  }
}
