package dev.stayline.feature.usage;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.feature.usage.UsageOperations.ReadUsage;
import dev.stayline.feature.usage.UsageOperations.UsageGroup;
import dev.stayline.feature.usage.UsageOperations.UsageLine;
import dev.stayline.feature.usage.UsageOperations.UsageReport;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.TimeParser;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.Spent;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds up what sessions have used. */
public record UsageReports(Core core) {
  public static final Declarations DECLARATIONS = Declarations.of(UsageOperations.class);

  private static final int DEFAULT_DAYS = 30;

  /** Nothing was recorded before, and each change of a zone's offset since costs a query. */
  private static final Instant EARLIEST = Instant.parse("2025-01-01T00:00:00Z");

  public static void install(Core core) {
    core.catalogue()
        .add(UsageOperations.REPORT, (in, _) -> core.read(() -> new UsageReports(core).report(in)));
  }

  private UsageReport report(ReadUsage request) {
    ZoneId zone = TimeParser.zone(request.timeZone());
    Instant now = Instant.ofEpochMilli(core.time().wallMillis());
    Instant since = sinceOf(request.since(), now, zone);
    UsageTable table = new UsageTable(core.store());
    List<UsageLine> lines = table.lines(since.isBefore(EARLIEST) ? EARLIEST : since, now, zone);
    return new UsageReport(
        since.toString(),
        zone.getId(),
        lines.stream().map(UsageLine::spent).reduce(Spent.NOTHING, Spent::plus),
        grouped(lines, UsageLine::day).toList(),
        largestFirst(lines, UsageLine::agent),
        largestFirst(lines, UsageLine::model),
        largestFirst(lines, UsageLine::repository),
        lines,
        table.quotas(now),
        Boolean.TRUE.equals(request.csv()) ? UsageCsv.of(lines) : null);
  }

  private static Instant sinceOf(@Nullable String given, Instant now, ZoneId zone) {
    if (given == null) {
      return now.atZone(zone)
          .toLocalDate()
          .minusDays(DEFAULT_DAYS - 1)
          .atStartOfDay(zone)
          .toInstant();
    }
    OptionalLong age = Limit.parseTime(given.strip());
    return age.isPresent()
        ? now.minusMillis(age.getAsLong())
        : TimeParser.parse(given, zone)
            .orElseThrow(() ->
                ErrorCode.INVALID_PARAMS.because(
                    "'since' is a date such as 2026-12-01, an instant, or an age such as 7d"));
  }

  private static Stream<UsageGroup> grouped(
      List<UsageLine> lines, Function<UsageLine, String> name) {
    return lines.stream()
        .collect(toMap(name, UsageLine::spent, Spent::plus, TreeMap::new))
        .entrySet()
        .stream()
        .map(group -> new UsageGroup(group.getKey(), group.getValue()));
  }

  private static List<UsageGroup> largestFirst(
      List<UsageLine> lines, Function<UsageLine, String> name) {
    return grouped(lines, name)
        .sorted(
            Comparator.comparing(
                    (UsageGroup group) -> requireNonNullElse(group.spent().cost(), 0.0))
                .thenComparing(group -> requireNonNullElse(group.spent().outputTokens(), 0L))
                .reversed())
        .toList();
  }
}
