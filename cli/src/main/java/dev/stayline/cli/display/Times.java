package dev.stayline.cli.display;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;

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
}
