package dev.stayline.cli.display;

import dev.stayline.cli.common.Io;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.Spent;
import dev.stayline.protocol.text.Durations;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Shows what was used. An estimate has a ~, a sum that lacks some turns a +, and what is not known
 * a ?.
 */
public final class Amounts {
  public static final String LEGEND =
      "~ is an estimate, + lacks the turns of agents that did not say, and ? is not known.";

  private Amounts() {}

  public static String cost(Spent spent) {
    Double cost = spent.cost();
    if (cost == null) {
      return "?";
    }
    String amount = String.format(Locale.ROOT, cost > 0 && cost < 0.01 ? "%,.4f" : "%,.2f", cost);
    return (spent.estimated() ? "~" : "")
        + (spent.currency().equals(Spent.DOLLARS) ? "$" + amount : amount + " " + spent.currency())
        + (spent.turnsWithoutCost() > 0 ? "+" : "");
  }

  public static String tokens(@Nullable Long count, Spent spent) {
    return count == null
        ? "?"
        : (spent.estimated() && spent.cost() == null ? "~" : "")
            + String.format(Locale.ROOT, "%,d", count)
            + (spent.turnsWithoutTokens() > 0 ? "+" : "");
  }

  public static String time(Spent spent) {
    return Durations.inWords(Duration.ofSeconds(spent.seconds()));
  }

  public static String changes(InboxItem.ChangeCounts counts) {
    return "%s, +%d -%d"
        .formatted(Io.count(counts.files(), "file"), counts.added(), counts.removed());
  }

  public static String bytes(long bytes) {
    int power = Math.min(3, (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
    return power == 0
        ? bytes + " B"
        : String.format(
            Locale.ROOT, "%.1f %ciB", bytes / Math.pow(1024, power), "KMG".charAt(power - 1));
  }
}
