package dev.stayline.ground.config;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.text.Excerpt;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the times and the zones that people give. */
public final class TimeParser {
  private static final DateTimeFormatter ANY =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .appendPattern("uuuu-MM-dd['T'")
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .appendPattern("[XXX]]")
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  private TimeParser() {}

  /** With no name, it is the gateway's own. */
  public static ZoneId zone(@Nullable String name) {
    if (name == null) {
      return ZoneId.systemDefault();
    }
    try {
      return ZoneId.of(
          ZoneId.getAvailableZoneIds().stream()
              .filter(name.strip()::equalsIgnoreCase)
              .findFirst()
              .orElse(name.strip()));
    } catch (DateTimeException e) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'%s' is no time zone. Give one such as Europe/Paris or UTC", Excerpt.of(name, 64));
    }
  }

  /** Takes an instant, or a date with or without a time, which is then in the zone. */
  public static Optional<Instant> parse(String text, ZoneId zone) {
    try {
      return Optional.of(
          switch (ANY.parseBest(
              text.strip().replaceFirst(" +", "T"),
              OffsetDateTime::from,
              LocalDateTime::from,
              LocalDate::from)) {
            case OffsetDateTime exact -> exact.toInstant();
            case LocalDateTime local -> local.atZone(zone).toInstant();
            case TemporalAccessor day -> LocalDate.from(day).atStartOfDay(zone).toInstant();
          });
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }
}
