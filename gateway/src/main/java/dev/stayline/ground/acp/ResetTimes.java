package dev.stayline.ground.acp;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads when a usage limit ends, from the words in which agents say that. */
final class ResetTimes {
  /** As in "usage limit reached|1767225600". */
  private static final Pattern EPOCH = Pattern.compile("\\|(\\d{10})\\b");

  /** As in "try again in 2 hours 5 minutes" and "reset after 22h54m12s". */
  private static final Pattern DELAY =
      Pattern.compile("(?i)(?:again|retry|resets?|wait) (?:in|after) ([^;]{1,60})");

  private static final Pattern AMOUNT =
      Pattern.compile("(?i)\\G[ ,]*(?:and )?(\\d{1,6}(?:\\.\\d+)?) ?(ms|[dhms])[a-z]*");
  private static final Map<String, Long> MILLIS =
      Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);

  /** As in "try again at Jan 2nd, 2027 4:39 AM" and "resets 3am (Europe/Paris)". */
  private static final Pattern CLOCK =
      Pattern.compile(
          "(?i)(?:again at|resets?(?: at| on)?) (?:(?<month>[a-z]{3})[a-z]* (?<day>\\d\\d?)(?:st|nd|rd|th)?,? (?:\\d{4},? )?(?:at )?)?"
              + "(?<hour>\\d\\d?)(?::(?<minute>\\d\\d))?\\h?(?<half>[ap])m(?: \\((?<zone>[\\w/+-]+)\\))?");

  /** A time of day is cut to its minute, and so may seem just past. */
  private static final int LATE_MINUTES = 2;

  private ResetTimes() {}

  static Optional<Instant> in(String text, ZonedDateTime now) {
    Matcher epoch = EPOCH.matcher(text);
    if (epoch.find()) {
      return Optional.of(Instant.ofEpochSecond(Long.parseLong(epoch.group(1))));
    }
    Matcher delay = DELAY.matcher(text);
    double millis =
        !delay.find()
            ? 0
            : AMOUNT
                .matcher(delay.group(1))
                .results()
                .mapToDouble(part ->
                    Double.parseDouble(part.group(1))
                        * MILLIS.getOrDefault(part.group(2).toLowerCase(Locale.ROOT), 0L))
                .sum();
    if (millis > 0) {
      return Optional.of(now.toInstant().plusMillis((long) millis));
    }
    Matcher clock = CLOCK.matcher(text);
    try {
      return clock.find() ? Optional.of(next(clock, now)) : Optional.empty();
    } catch (DateTimeException noSuchTime) {
      return Optional.empty();
    }
  }

  private static Instant next(Matcher clock, ZonedDateTime now) {
    ZonedDateTime there =
        clock.group("zone") == null ? now : now.withZoneSameInstant(ZoneId.of(clock.group("zone")));
    ZonedDateTime time =
        there.with(
            LocalTime.of(
                Integer.parseInt(clock.group("hour")) % 12
                    + (clock.group("half").equalsIgnoreCase("p") ? 12 : 0),
                Integer.parseInt(requireNonNullElse(clock.group("minute"), "0"))));
    String month = clock.group("month");
    if (month != null) {
      time =
          time.with(
              MonthDay.parse(
                  month + " " + clock.group("day"),
                  new DateTimeFormatterBuilder()
                      .parseCaseInsensitive()
                      .appendPattern("MMM d")
                      .toFormatter(Locale.ENGLISH)));
    }
    if (time.isBefore(there.minusMinutes(LATE_MINUTES))) {
      time = month == null ? time.plusDays(1) : time.plusYears(1);
    }
    return time.plusMinutes(1).toInstant();
  }
}
