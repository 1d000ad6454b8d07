package dev.stayline.feature.usage;

import dev.stayline.feature.usage.UsageOperations.UsageLine;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Quota;
import dev.stayline.protocol.operation.Spent;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the records that sessions write as their turns end. Blocks. */
record UsageTable(Store store) {
  private static final long DAY_MILLIS = 86_400_000;
  private static final int LATEST_QUOTAS = 200;

  /** Returns a line for each day, agent, model, repository and currency. */
  List<UsageLine> lines(Instant since, Instant now, ZoneId zone) {
    Map<List<String>, UsageLine> lines = new LinkedHashMap<>();
    // A query for each stretch in which the zone keeps one offset.
    for (Instant from = since; from != null; ) {
      ZoneOffsetTransition change = zone.getRules().nextTransition(from);
      Instant to = change == null || change.getInstant().isAfter(now) ? null : change.getInstant();
      for (UsageLine line : between(from, to, zone.getRules().getOffset(from))) {
        lines.merge(
            List.of(
                line.day(), line.agent(), line.model(), line.repository(), line.spent().currency()),
            line,
            (a, b) ->
                new UsageLine(
                    a.day(), a.agent(), a.model(), a.repository(), a.spent().plus(b.spent())));
      }
      from = to;
    }
    return List.copyOf(lines.values());
  }

  private List<UsageLine> between(Instant from, @Nullable Instant to, ZoneOffset offset) {
    return store.read(
        """
        SELECT (at + ?) / %d, agent, model, repository, currency, sum(turns), sum(seconds), sum(input_tokens),
          sum(output_tokens), sum(cached_tokens), sum(cost_micros), max(estimated), sum(without_tokens), sum(without_cost)
        FROM usage WHERE at >= ? AND at < ? GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
        """
            .formatted(DAY_MILLIS),
        row -> {
          Long micros = amount(row, 11);
          return new UsageLine(
              LocalDate.ofEpochDay(row.getLong(1)).toString(),
              row.getString(2),
              row.getString(3),
              row.getString(4),
              new Spent(
                  row.getLong(6),
                  row.getLong(7),
                  amount(row, 8),
                  amount(row, 9),
                  amount(row, 10),
                  micros == null ? null : micros / 1e6,
                  row.getString(5),
                  row.getInt(12) > 0,
                  row.getLong(13),
                  row.getLong(14)));
        },
        1000L * offset.getTotalSeconds(),
        from.toEpochMilli(),
        to == null ? Long.MAX_VALUE : to.toEpochMilli());
  }

  private static @Nullable Long amount(ResultSet row, int column) throws SQLException {
    long value = row.getLong(column);
    return row.wasNull() ? null : value;
  }

  /** One with no time of reset is shown for an hour. */
  List<Quota> quotas(Instant now) {
    record Told(long at, Quota quota) {}
    Map<String, Told> latest = new TreeMap<>();
    for (Told told :
        store.read(
            "SELECT at, quota FROM usage WHERE quota IS NOT NULL ORDER BY at DESC LIMIT ?",
            row -> new Told(row.getLong(1), Json.MAPPER.readValue(row.getString(2), Quota.class)),
            LATEST_QUOTAS)) {
      latest.putIfAbsent(told.quota().agent() + " " + told.quota().window(), told);
    }
    return latest.values().stream()
        .filter(told ->
            now.isBefore(
                told.quota().resetsAt() == null
                    ? Instant.ofEpochMilli(told.at()).plusSeconds(3600)
                    : Instant.parse(told.quota().resetsAt())))
        .map(Told::quota)
        .toList();
  }
}
