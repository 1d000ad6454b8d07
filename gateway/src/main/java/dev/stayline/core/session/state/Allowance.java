package dev.stayline.core.session.state;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.stayline.protocol.operation.Bounds;
import dev.stayline.protocol.text.Durations;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A check and bounds, with how much of those has been used. A stored format. */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
public final class Allowance {
  public final @Nullable String check;
  public final Bounds bounds;
  public final String by;

  public long millis;
  public double cost;
  public int turns;
  public boolean toldOfUnknownCost;

  @JsonCreator
  public Allowance(
      @JsonProperty("check") @Nullable String check,
      @JsonProperty("bounds") Bounds bounds,
      @JsonProperty("by") String by) {
    this.check = check;
    this.bounds = bounds;
    this.by = by;
  }

  public static @Nullable Allowance of(@Nullable String check, @Nullable Bounds given, String by) {
    Bounds bounds = requireNonNullElse(given, Bounds.NONE);
    return check == null && bounds.equals(Bounds.NONE) ? null : new Allowance(check, bounds, by);
  }

  /** Names the bound that leaves no room for another turn. */
  public Optional<String> usedUp() {
    return passed(0, 1);
  }

  /** Names the bound that this much more time, and so many more turns, would pass. */
  public Optional<String> passed(long moreMillis, int moreTurns) {
    if (bounds.seconds() != null && millis + moreMillis >= 1000 * bounds.seconds()) {
      return Optional.of(Durations.inWords(Duration.ofSeconds(bounds.seconds())) + " of work");
    }
    if (bounds.cost() != null && cost >= bounds.cost()) {
      return Optional.of(
          String.format(
              Locale.ROOT,
              "%s in cost",
              BigDecimal.valueOf(bounds.cost()).stripTrailingZeros().toPlainString()));
    }
    return Optional.ofNullable(bounds.turns())
        .filter(most -> turns + moreTurns > most)
        .map(most -> most + (most == 1 ? " turn" : " turns"));
  }

  /** Returns a child's terms, with no more time and cost than is left of these. */
  public @Nullable Allowance confine(@Nullable Allowance child) {
    Bounds own = child == null ? Bounds.NONE : child.bounds;
    Long secondsLeft =
        bounds.seconds() == null ? null : Math.max(1, bounds.seconds() - millis / 1000);
    Double costLeft =
        bounds.cost() == null
            ? null
            : Math.max(0.01, Math.round(100 * (bounds.cost() - cost)) / 100.0);
    return of(
        child == null ? null : child.check,
        new Bounds(
            least(own.seconds(), secondsLeft),
            least(own.cost(), costLeft),
            own.turns(),
            least(own.requestSeconds(), bounds.requestSeconds()),
            own.fixes()),
        child == null ? by : child.by);
  }

  private static <T extends Comparable<T>> @Nullable T least(@Nullable T one, @Nullable T other) {
    return one == null || (other != null && other.compareTo(one) < 0) ? other : one;
  }

  public void countAnew() {
    millis = 0;
    cost = 0;
    turns = 0;
  }

  public static String describeStopAt(String bound) {
    return "The work has stopped at its bound of %s.".formatted(bound);
  }
}
