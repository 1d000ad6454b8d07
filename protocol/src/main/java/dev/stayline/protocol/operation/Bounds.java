package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How far work may go with nobody there. What is absent has no limit.
 *
 * @param seconds of all turns together
 * @param cost in the currency that the agent reports, or else in that of the configured prices
 * @param requestSeconds how long a request waits for an answer before it is denied
 * @param fixes how often a failed check goes back to the agent. Default: 3
 */
@Binder.Checked
public record Bounds(
    @Nullable Long seconds,
    @Nullable Double cost,
    @Nullable Integer turns,
    @Nullable Long requestSeconds,
    @Nullable Integer fixes) {
  public static final Bounds NONE = new Bounds(null, null, null, null, null);

  private static final long MAX_SECONDS = 366L * 24 * 3600;
  private static final int MAX_FIXES = 20;
  private static final int MAX_CHECK = 4000;

  public Bounds {
    if (Stream.of(seconds, requestSeconds)
        .anyMatch(time -> time != null && (time < 1 || time > MAX_SECONDS))) {
      throw ErrorCode.INVALID_PARAMS.because("A bound on time is from a second to a year");
    }
    if ((cost != null && !(cost > 0 && Double.isFinite(cost))) || (turns != null && turns < 1)) {
      throw ErrorCode.INVALID_PARAMS.because("A bound on cost or turns must be above 0");
    }
    if (fixes != null && (fixes < 0 || fixes > MAX_FIXES)) {
      throw ErrorCode.INVALID_PARAMS.because("'fixes' is from 0 to %d", MAX_FIXES);
    }
  }

  /** Returns a check's command as it is kept, or null for a blank one. */
  public static @Nullable String checkedCommand(@Nullable String check) {
    if (check != null && (check.length() > MAX_CHECK || check.contains("\0"))) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'check' is a shell command of up to %,d characters", MAX_CHECK);
    }
    return check == null || check.isBlank() ? null : check.strip().replace("\r\n", "\n");
  }
}
