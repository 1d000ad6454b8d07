package dev.stayline.protocol.operation;

import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/**
 * The check of a session's latest turn.
 *
 * @param fixes how often a failure has gone back to the agent
 */
public record TaskCheck(String command, CheckState state, int fixes) {
  /** The {@code name} in its {@code script.*} events. */
  public static final String SCRIPT = "check";

  /** How far a check is. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum CheckState {
    RUNNING,
    PASSED,
    FAILED,
    STOPPED
  }

  public TaskCheck in(CheckState next) {
    return new TaskCheck(command, next, fixes);
  }
}
