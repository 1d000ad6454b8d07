package dev.stayline.protocol.operation;

import org.jspecify.annotations.Nullable;

/**
 * What some turns have used. An amount that is absent is not known for any of them.
 *
 * @param inputTokens without {@code cachedTokens}, which were read from a provider's cache
 * @param estimated whether any of it is an estimate
 * @param turnsWithoutTokens how many turns are missing from the tokens, as {@code turnsWithoutCost}
 *     from the cost
 */
public record Spent(
    long turns,
    long seconds,
    @Nullable Long inputTokens,
    @Nullable Long outputTokens,
    @Nullable Long cachedTokens,
    @Nullable Double cost,
    String currency,
    boolean estimated,
    long turnsWithoutTokens,
    long turnsWithoutCost) {
  public static final String DOLLARS = "USD";
  public static final Spent NOTHING = new Spent(0, 0, null, null, null, null, DOLLARS, false, 0, 0);

  /** Costs in two currencies cannot be added, so the second then counts as not known. */
  public Spent plus(Spent more) {
    boolean adds = cost == null || more.cost == null || currency.equals(more.currency);
    return new Spent(
        turns + more.turns,
        seconds + more.seconds,
        sum(inputTokens, more.inputTokens),
        sum(outputTokens, more.outputTokens),
        sum(cachedTokens, more.cachedTokens),
        cost == null || more.cost == null || !adds
            ? (cost == null ? more.cost : cost)
            : Double.valueOf(Math.round((cost + more.cost) * 1e6) / 1e6),
        cost == null ? more.currency : currency,
        estimated || more.estimated,
        turnsWithoutTokens + more.turnsWithoutTokens,
        turnsWithoutCost + (adds ? more.turnsWithoutCost : more.turns));
  }

  private static @Nullable Long sum(@Nullable Long a, @Nullable Long b) {
    return a == null ? b : b == null ? a : Long.valueOf(a + b);
  }
}
