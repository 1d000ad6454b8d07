package dev.stayline.cli.common;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.Bounds;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that give a task its check and its bounds. */
public final class TermsOptions {
  @Option(
      names = "--check",
      paramLabel = "COMMAND",
      description = "Run this after each turn, confined. A failure goes back to the agent.")
  public @Nullable String check;

  @Option(
      names = "--max-fixes",
      paramLabel = "N",
      description = "How often it goes back. Default: 3.")
  @Nullable Integer fixes;

  @Option(
      names = "--max-time",
      paramLabel = "TIME",
      description = "Stop after this much work, such as 45m or 2h.")
  @Nullable String time;

  @Option(
      names = "--max-cost",
      paramLabel = "AMOUNT",
      description = "Stop at this cost, such as 5 or 0.50.")
  @Nullable String cost;

  @Option(names = "--max-turns", paramLabel = "N", description = "Stop after this many turns.")
  @Nullable Integer turns;

  @Option(
      names = "--deny-after",
      paramLabel = "TIME",
      description = "Deny a request that has waited this long, and let the agent go on.")
  @Nullable String patience;

  /** Returns null if none is given. */
  public @Nullable Bounds bounds() {
    return over(null);
  }

  /** Keeps what is not given from the old ones. */
  public @Nullable Bounds over(@Nullable Bounds before) {
    Bounds old = requireNonNullElse(before, Bounds.NONE);
    if (cost != null && !cost.matches("\\$?(\\d{1,9}(\\.\\d*)?|\\.\\d+)")) {
      throw new Subcommand.WrongUse("--max-cost takes an amount such as 5 or 0.50");
    }
    try {
      Bounds bounds =
          new Bounds(
              time == null ? old.seconds() : Long.valueOf(secondsOf("--max-time", time)),
              cost == null ? old.cost() : Double.valueOf(cost.replace("$", "")),
              turns == null ? old.turns() : turns,
              patience == null
                  ? old.requestSeconds()
                  : Long.valueOf(secondsOf("--deny-after", patience)),
              fixes == null ? old.fixes() : fixes);
      return bounds.equals(Bounds.NONE) ? null : bounds;
    } catch (StaylineException e) {
      throw new Subcommand.WrongUse(e.getMessage());
    }
  }

  public static long secondsOf(String option, String time) {
    return Math.ceilDiv(
        Limit.parseTime(time)
            .orElseThrow(() ->
                new Subcommand.WrongUse(
                    option + " takes a time with its unit, such as 90s, 45m or 2h")),
        1000);
  }
}
