package dev.stayline.ground.config;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.capacity.MemoryBudget;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.stream.Collectors;

/** The value of every {@link Limit}. */
public record Limits(Map<Limit, Long> values) {
  public static final Limits STANDARD =
      new Limits(
          Arrays.stream(Limit.values())
              .collect(
                  Collectors.toMap(
                      limit -> limit, limit -> limit.parse(limit.standard()).orElseThrow())));

  public Limits with(Limit limit, long value) {
    Map<Limit, Long> changed = new EnumMap<>(values);
    changed.put(limit, value);
    return new Limits(changed);
  }

  public long millis(Limit limit) {
    return requireNonNull(values.get(limit));
  }

  /** Returns a size that may be more than fits in memory. */
  public long bytes(Limit limit) {
    return requireNonNull(values.get(limit));
  }

  /** Returns a count or a size in bytes. No size of a message is more than the heap can take. */
  public int amount(Limit limit) {
    return isSetByHeap(limit)
        ? MemoryBudget.OF_PROCESS.largestMessage()
        : Math.toIntExact(bytes(limit));
  }

  /** Says, for a refusal, where {@link #amount} comes from. */
  public String sourceOf(Limit limit) {
    return "the limit "
        + limit.key()
        + (isSetByHeap(limit) ? ", lowered to " + MemoryBudget.OF_PROCESS.describeLargest() : "");
  }

  private boolean isSetByHeap(Limit limit) {
    return (limit == Limit.AGENT_LINE
            || limit == Limit.CLIENT_MESSAGE
            || limit == Limit.BYTES_IN_FLIGHT)
        && bytes(limit) > MemoryBudget.OF_PROCESS.largestMessage();
  }
}
