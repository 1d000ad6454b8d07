package dev.stayline.ground.config;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The {@code [prices.MODEL]} tables, for agents that report tokens and no cost. */
public record Prices(Map<String, Price> byModel) {
  public static final Prices NONE = new Prices(Map.of());

  /** In dollars for a million tokens. */
  public record Price(double input, double output, double cached) {
    public double of(long inputTokens, long outputTokens, long cachedTokens) {
      return (input * inputTokens + output * outputTokens + cached * cachedTokens) / 1e6;
    }
  }

  /** Takes the longest name that the model's starts with, or else the agent's own. */
  public Optional<Price> of(String model, String agent) {
    return byModel.keySet().stream()
        .filter(model::startsWith)
        .max(Comparator.comparingInt(String::length))
        .or(() -> Optional.of(agent))
        .map(byModel::get);
  }

  static Prices read(Section all) throws ConfigException {
    Map<String, Price> prices = new HashMap<>();
    for (String model : all.keys()) {
      Section table = all.section(model);
      if (table.keys().stream().anyMatch(key -> key.matches("\\d.*"))) {
        throw table.error("a model's name with a dot goes in quotes, as in [prices.\"gpt-5.1\"]");
      }
      table.withOnly("input", "output", "cached");
      double input = amount(table, "input");
      prices.put(
          model,
          new Price(
              input,
              amount(table, "output"),
              table.value("cached") == null ? input : amount(table, "cached")));
    }
    return new Prices(prices);
  }

  private static double amount(Section table, String key) throws ConfigException {
    if (table.value(key) instanceof Number number
        && number.doubleValue() >= 0
        && Double.isFinite(number.doubleValue())) {
      return number.doubleValue();
    }
    throw table.value(key) == null
        ? table.error("needs %s, in dollars for a million tokens".formatted(key))
        : table.error(key, "must be dollars for a million tokens, such as 1.25, without quotes");
  }
}
