package dev.stayline.feature.schedule;

import static java.util.Objects.requireNonNull;

import com.cronutils.descriptor.CronDescriptor;
import com.cronutils.model.Cron;
import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.field.CronFieldName;
import com.cronutils.model.field.expression.Always;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleSpec;
import dev.stayline.ground.config.TimeParser;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.text.Excerpt;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The times of a schedule. */
record Timetable(@Nullable Cron cron, @Nullable Instant once, ZoneId zone) {
  private static final CronParser PARSER =
      new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));
  private static final Map<String, String> NICKNAMES =
      Map.of(
          "@hourly",
          "0 * * * *",
          "@daily",
          "0 0 * * *",
          "@midnight",
          "0 0 * * *",
          "@weekly",
          "0 0 * * 0",
          "@monthly",
          "0 0 1 * *",
          "@yearly",
          "0 0 1 1 *");

  static Timetable of(ScheduleSpec spec) {
    ZoneId zone = TimeParser.zone(spec.timeZone());
    if (spec.cron() == null) {
      return new Timetable(
          null,
          TimeParser.parse(requireNonNull(spec.at()), zone)
              .orElseThrow(() ->
                  ErrorCode.INVALID_PARAMS.because(
                      "'at' is a time such as 2027-01-31T09:00, with or without an offset")),
          zone);
    }
    String fields = Excerpt.of(spec.cron().replaceAll("\\h+", " ").strip(), 300);
    try {
      return new Timetable(
          PARSER.parse(NICKNAMES.getOrDefault(fields, fields)).validate(), null, zone);
    } catch (IllegalArgumentException e) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'cron' has five fields: minute, hour, day, month and weekday, as in \"0 9 * * 1-5\". %s",
          e.getMessage());
    }
  }

  /**
   * A time of day that a change of the clocks skips runs just after it, and one that it repeats
   * runs once. What runs every hour follows the real hours.
   */
  Optional<Instant> after(Instant start) {
    if (cron == null) {
      return Optional.ofNullable(once).filter(start::isBefore);
    }
    ExecutionTime times = ExecutionTime.forCron(cron);
    ZoneRules rules = zone.getRules();
    if (cron.retrieve(CronFieldName.HOUR).getExpression() instanceof Always) {
      return times
          .nextExecution(start.atZone(rules.getOffset(start)))
          .map(ZonedDateTime::toInstant)
          .flatMap(next -> {
            ZoneOffsetTransition change = rules.nextTransition(start);
            return change == null || next.isBefore(change.getInstant())
                ? Optional.of(next)
                : times
                    .nextExecution(
                        change.getInstant().minusSeconds(1).atZone(change.getOffsetAfter()))
                    .map(ZonedDateTime::toInstant);
          });
    }
    // From before any gap, whose times fall after it.
    ZonedDateTime local =
        LocalDateTime.ofInstant(start.minus(Duration.ofHours(2)), zone).atZone(ZoneOffset.UTC);
    return Stream.iterate(
            times.nextExecution(local),
            Optional::isPresent,
            last -> last.flatMap(times::nextExecution))
        .map(time -> time.orElseThrow().toLocalDateTime().atZone(zone).toInstant())
        .filter(start::isBefore)
        .findFirst();
  }

  String inWords() {
    if (cron == null) {
      return "once, on "
          + DateTimeFormatter.ofPattern("EEE d MMM uuuu 'at' HH:mm", Locale.ENGLISH)
              .withZone(zone)
              .format(requireNonNull(once))
          + " ("
          + zone
          + ")";
    }
    String words =
        CronDescriptor.instance(Locale.UK)
            .describe(cron)
            .replaceFirst("at (\\w+day) day", "on $1")
            .replace("every day between", "from")
            .replaceFirst("(?<=from \\w{1,9}) and ", " to ");
    return (words.matches("at \\d\\d:\\d\\d") ? "every day " : "") + words + " (" + zone + ")";
  }
}
