package dev.stayline.feature.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class IdleGateTest {
  private long seconds;
  private final IdleGate lull = new IdleGate(() -> TimeUnit.SECONDS.toNanos(seconds));

  @Test
  void itComesAfterTwoQuietSecondsOrTwoBusyMinutes() {
    List<Long> given = new ArrayList<>();
    for (; seconds <= 303; seconds++) {
      if (seconds <= 300) {
        lull.noteEvent();
      }
      if (lull.hasCome()) {
        given.add(seconds);
      }
    }
    assertThat(given).containsExactly(120L, 240L, 302L, 303L);
  }
}
