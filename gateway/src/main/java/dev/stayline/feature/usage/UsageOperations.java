package dev.stayline.feature.usage;

import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import dev.stayline.protocol.operation.Quota;
import dev.stayline.protocol.operation.Spent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on what the agents have used. */
@OperationGroup.Listed(as = "usage")
public final class UsageOperations implements OperationGroup {
  public static final Operation<ReadUsage, UsageReport> REPORT =
      new Operation<>(
          "usage.report",
          Role.OBSERVER,
          ReadUsage.class,
          UsageReport.class,
          "Gives tokens and cost by day, agent, model and repository, also of deleted sessions. `since` is a date, an instant or an age such as `7d` (default: the last 30 days). Days are those of `timeZone`. With `csv`, the `lines` also come as that text.");

  private UsageOperations() {}

  public record ReadUsage(
      @Nullable String since, @Nullable String timeZone, @Nullable Boolean csv) {}

  /**
   * {@code quotas} are the latest that agents have reported, and that have not been reset since.
   */
  public record UsageReport(
      String since,
      String timeZone,
      Spent total,
      List<UsageGroup> byDay,
      List<UsageGroup> byAgent,
      List<UsageGroup> byModel,
      List<UsageGroup> byRepository,
      List<UsageLine> lines,
      List<Quota> quotas,
      @Nullable String csv) {}

  /** A model's {@code name} is empty if the agent did not say. */
  public record UsageGroup(String name, Spent spent) {}

  public record UsageLine(String day, String agent, String model, String repository, Spent spent) {}
}
