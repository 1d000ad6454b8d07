package dev.stayline.feature.expose;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import dev.stayline.core.provider.SharedSecret;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What all hosts know of one domain's certificate. Times are wall milliseconds. A stored format.
 */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
final class CertificateState {
  private static final long FIRST_WAIT_MILLIS = 60_000;
  private static final long LONGEST_WAIT_MILLIS = 6 * 3_600_000;
  private static final long RETRY_AT_START_MILLIS = 15 * 60_000;

  @Nullable SharedSecret accountKey;
  @Nullable SharedSecret pem;
  long validFrom;
  long validUntil;

  /** When an order is next due. */
  long orderAt;

  /**
   * The host that is ordering, until {@link #orderAt}, and what every host answers the authority
   * meanwhile.
   */
  @Nullable String orderedBy;

  @Nullable String proof;

  /** In a row, with the last one's cause and the first one's time. */
  int failures;

  @Nullable String problem;
  long failingSince;
  long failedAt;

  /** Whether the authority itself has asked for the wait. */
  boolean mustWait;

  /**
   * It is renewed with a third of its life left, and no sooner than that from now, whatever the
   * clock says.
   */
  void issued(SharedSecret sealed, AcmeClient.Issued issued, long now) {
    pem = sealed;
    validFrom = issued.from().toEpochMilli();
    validUntil = issued.until().toEpochMilli();
    long third = (validUntil - validFrom) / 3;
    orderAt = Math.max(validUntil - third, now + third);
    failures = 0;
    problem = null;
    mustWait = false;
    orderedBy = null;
    proof = null;
  }

  /** Let's Encrypt allows five failures an hour, and these waits make four. */
  void failed(String why, @Nullable Instant retryAfter, long now) {
    if (failures == 0) {
      failingSince = now;
    }
    orderAt =
        Math.max(
            now + Math.min(FIRST_WAIT_MILLIS << Math.min(2 * failures++, 20), LONGEST_WAIT_MILLIS),
            retryAfter == null ? 0 : retryAfter.toEpochMilli());
    failedAt = now;
    problem = why;
    mustWait = retryAfter != null;
    orderedBy = null;
    proof = null;
  }

  /**
   * Whoever has mended the cause need not wait for hours, and a crashing service uses up no limit.
   */
  boolean mayRetryAtStart(long now) {
    return failures > 0 && now - failedAt >= RETRY_AT_START_MILLIS;
  }
}
