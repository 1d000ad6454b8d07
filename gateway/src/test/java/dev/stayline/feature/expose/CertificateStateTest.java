package dev.stayline.feature.expose;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;

class CertificateStateTest {
  private static final long DAY = 86_400_000;
  private final CertificateState state = new CertificateState();

  @Test
  void failuresBackOffAndTheAuthoritysOwnWaitComesFirst() {
    var minutes = new ArrayList<Long>();
    for (int i = 0; i < 7; i++) {
      state.failed("no", null, 0);
      minutes.add(state.orderAt / 60_000);
    }
    assertThat(minutes).containsExactly(1L, 4L, 16L, 64L, 256L, 360L, 360L);
    state.failed("too many", Instant.ofEpochMilli(3 * DAY), 0);
    assertThat(state.orderAt).isEqualTo(3 * DAY);
  }

  @Test
  void aClockThatIsFarAheadDoesNotOrderAgainAndAgain() {
    var issued = new AcmeClient.Issued("", Instant.EPOCH, Instant.ofEpochMilli(90 * DAY));
    state.issued(null, issued, 0);
    assertThat(state.orderAt).isEqualTo(60 * DAY);
    state.issued(null, issued, 400 * DAY);
    assertThat(state.orderAt).isEqualTo(430 * DAY);
  }

  @Test
  void aRestartAsksAgainOnlyAfterAQuarterOfAnHour() {
    var restarted = new CertificateState();
    assertThat(restarted.mayRetryAtStart(3_600_000)).isFalse();
    restarted.failed("no", null, 60_000);
    assertThat(restarted.mayRetryAtStart(15 * 60_000)).isFalse();
    assertThat(restarted.mayRetryAtStart(16 * 60_000)).isTrue();
  }
}
