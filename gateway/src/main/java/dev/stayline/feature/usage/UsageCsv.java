package dev.stayline.feature.usage;

import static java.util.stream.Collectors.joining;

import dev.stayline.feature.usage.UsageOperations.UsageLine;
import dev.stayline.protocol.operation.Spent;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Usage for a spreadsheet. What is not known is an empty cell. */
final class UsageCsv {
  private static final String HEADING =
      "day,agent,model,repository,turns,seconds,input_tokens,output_tokens,cached_tokens,cost,currency,estimated,turns_without_tokens,turns_without_cost";

  private UsageCsv() {}

  static String of(List<UsageLine> lines) {
    return Stream.concat(Stream.of(HEADING), lines.stream().map(UsageCsv::row))
        .collect(joining("\r\n", "", "\r\n"));
  }

  private static String row(UsageLine line) {
    Spent spent = line.spent();
    return Stream.<@Nullable Object>of(
            line.day(),
            text(line.agent()),
            text(line.model()),
            text(line.repository()),
            spent.turns(),
            spent.seconds(),
            spent.inputTokens(),
            spent.outputTokens(),
            spent.cachedTokens(),
            spent.cost() == null ? null : BigDecimal.valueOf(spent.cost()).toPlainString(),
            text(spent.currency()),
            spent.estimated(),
            spent.turnsWithoutTokens(),
            spent.turnsWithoutCost())
        .map(cell -> Objects.toString(cell, ""))
        .collect(joining(","));
  }

  /** A spreadsheet would take some text for a formula or a number, even in quotes. */
  private static String text(String value) {
    return '"'
        + (value.matches("(?s)\\s*[-=+@＝＋－＠].*|[\\t\\r].*|[\\d.eE/:-]+") ? "'" : "")
        + value.replace("\"", "\"\"")
        + '"';
  }
}
