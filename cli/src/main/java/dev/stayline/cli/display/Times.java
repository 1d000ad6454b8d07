package dev.stayline.cli.display;

import dev.stayline.protocol.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Shows the protocol's instants to a person. */
public final class Times {
  private static final DateTimeFormatter LOCAL =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss").withZone(ZoneId.systemDefault());

  private Times() {}

  public static String local(String instant) {
    return LOCAL.format(Instant.parse(instant));
  }

  public static String ago(String instant) {
    Duration age = Duration.between(Instant.parse(instant), Instant.now());
    if (age.toMinutes() < 1) {
      return "now";
    }
    return (age.toDays() > 0
            ? age.toDays() + "d"
            : age.toHours() > 0 ? age.toHours() + "h" : age.toMinutes() + "m")
        + " ago";
  }

  /** As in "Fri 1 Jan 03:00, in 2 h 5 min". */
  public static String ahead(String instant) {
    Instant then = Instant.parse(instant);
    return DateTimeFormatter.ofPattern("EEE d MMM HH:mm", Locale.ENGLISH)
            .withZone(ZoneId.systemDefault())
            .format(then)
        + ", in "
        + Durations.inWords(Duration.between(Instant.now(), then));
  }
}
