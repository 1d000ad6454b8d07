package dev.stayline.cli.tasks;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Amounts;
import dev.stayline.cli.display.Times;
import dev.stayline.feature.usage.UsageOperations;
import dev.stayline.feature.usage.UsageOperations.ReadUsage;
import dev.stayline.feature.usage.UsageOperations.UsageGroup;
import dev.stayline.feature.usage.UsageOperations.UsageReport;
import dev.stayline.protocol.operation.Quota;
import dev.stayline.protocol.operation.Spent;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "usage", description = "Show tokens and cost by day, agent, model and repository.")
public final class UsageCommand extends ClientCommand {
  @Option(
      names = "--since",
      paramLabel = "WHEN",
      description = "A date, or an age such as 12h or 7d. Default: the last 30 days.")
  @Nullable String since;

  @Option(
      names = "--csv",
      description = "Print a line for each day, agent, model and repository, for a spreadsheet.")
  boolean csv;

  @Override
  public Integer call() {
    if (csv && json) {
      throw new WrongUse("Give --csv or --json, not both");
    }
    UsageReport report =
        ask(UsageOperations.REPORT, new ReadUsage(since, ZoneId.systemDefault().getId(), csv));
    if (json) {
      io.json(report);
    } else if (report.csv() != null) {
      io.content(report.csv());
    } else if (report.lines().isEmpty()) {
      io.say("No turn has ended since " + Times.local(report.since()) + ".");
    } else {
      show(report);
    }
    return DONE;
  }

  private void show(UsageReport report) {
    List<List<String>> rows = new ArrayList<>();
    addGroups(rows, "DAY", report.byDay());
    addGroups(rows, "AGENT", report.byAgent());
    addGroups(rows, "MODEL", report.byModel());
    addGroups(rows, "REPOSITORY", report.byRepository());
    rows.add(row("TOTAL", report.total()));
    io.table(rows);
    for (Quota quota : report.quotas()) {
      io.say(
          "%s%s: %s%s"
              .formatted(
                  quota.agent(),
                  quota.window() == null || quota.window().isEmpty()
                      ? ""
                      : " (" + quota.window().replace('_', ' ') + ")",
                  quota.used() == null
                      ? "within its allowance"
                      : "%d%% left".formatted(Math.round(100 * (1 - quota.used()))),
                  quota.resetsAt() == null ? "" : ", until " + Times.local(quota.resetsAt())));
    }
    if (report.total().estimated()
        || report.total().turnsWithoutCost() + report.total().turnsWithoutTokens() > 0) {
      io.note(Amounts.LEGEND);
    }
  }

  private static void addGroups(List<List<String>> rows, String heading, List<UsageGroup> groups) {
    rows.add(List.of(heading, "TURNS", "TIME", "INPUT", "CACHED", "OUTPUT", "COST"));
    groups.forEach(group ->
        rows.add(row(group.name().isEmpty() ? "(not said)" : group.name(), group.spent())));
    rows.add(Collections.nCopies(rows.getFirst().size(), ""));
  }

  private static List<String> row(String name, Spent spent) {
    return List.of(
        name,
        Long.toString(spent.turns()),
        Amounts.time(spent),
        Amounts.tokens(spent.inputTokens(), spent),
        Amounts.tokens(spent.cachedTokens(), spent),
        Amounts.tokens(spent.outputTokens(), spent),
        Amounts.cost(spent));
  }
}
