package dev.stayline.protocol.operation;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/**
 * Why a session's work does not go on for now.
 *
 * @param until when it goes on by itself, if that is known
 */
public record Pause(PauseReason reason, @Nullable String until, String message) {
  /** Only a bound needs a person. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum PauseReason {
    USAGE_LIMIT,
    RETRY,
    CAPACITY,
    BOUND
  }

  public boolean endsByItself() {
    return reason != PauseReason.BOUND;
  }
}
