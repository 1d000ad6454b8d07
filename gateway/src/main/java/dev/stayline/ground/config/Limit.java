package dev.stayline.ground.config;

import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Every bound, with its default. Each is a key under {@code [limits]}. */
public enum Limit {
  AGENT_LINE(Unit.BYTES, "64MiB"),
  UNREAD_OUTPUT(Unit.BYTES, "64MiB"),
  CLIENT_MESSAGE(Unit.BYTES, "32MiB"),
  REQUESTS_IN_FLIGHT(Unit.COUNT, "256"),
  BYTES_IN_FLIGHT(Unit.BYTES, "64MiB"),
  RUNNING_AGENTS(Unit.COUNT, "1000"),
  CHILD_SESSIONS(Unit.COUNT, "32"),
  TERMINALS(Unit.COUNT, "100"),
  PREVIEWS(Unit.COUNT, "32"),
  PORT_CONNECTIONS(Unit.COUNT, "1024"),
  QUEUED_PROMPTS(Unit.COUNT, "100"),
  OPEN_REQUESTS(Unit.COUNT, "64"),
  OPEN_CHANNELS(Unit.COUNT, "64"),
  ACP_CONNECTIONS(Unit.COUNT, "256"),
  UPLOAD(Unit.FILE_BYTES, "10GiB"),
  TRANSFERS(Unit.COUNT, "8"),
  FILE_JOBS(Unit.COUNT, "4"),
  FILES_WITHIN(Unit.MILLIS, "30s"),
  SNAPSHOT_WITHIN(Unit.MILLIS, "15s"),
  STRANGERS(Unit.COUNT, "512"),
  STRANGERS_PER_ADDRESS(Unit.COUNT, "64"),
  WRONG_CODES(Unit.COUNT, "10"),
  PAIR_WITHIN(Unit.MILLIS, "10m"),
  AUTHENTICATE_WITHIN(Unit.MILLIS, "5s"),
  HEARTBEAT_EVERY(Unit.MILLIS, "20s"),
  DROP_SILENT_AFTER(Unit.MILLIS, "60s"),
  START_WITHIN(Unit.MILLIS, "60s"),
  CANCEL_WITHIN(Unit.MILLIS, "10s"),
  VOICE_START_WITHIN(Unit.MILLIS, "20s"),
  VOICE_CALL(Unit.MILLIS, "30m"),
  OPEN_ROOMS(Unit.COUNT, "1000"),
  ROOM_MEMBERS(Unit.COUNT, "256"),
  ROOM_RECORDS(Unit.COUNT, "10000"),
  ROOM_JOIN_WITHIN(Unit.MILLIS, "15s"),
  ROOM_OBJECT(Unit.BYTES, "2MiB"),
  ROOM_OBJECTS_PER_SECOND(Unit.COUNT, "250"),
  ROOM_LAG(Unit.MILLIS, "2s"),
  RECEIPT_WITHIN(Unit.MILLIS, "2s"),
  PRESENT_FOR(Unit.MILLIS, "60s"),
  SILENT_AFTER(Unit.MILLIS, "2m"),
  SLEEP_AFTER(Unit.MILLIS, "30m"),
  RETRIES(Unit.COUNT, "3"),
  RETRY_AFTER(Unit.MILLIS, "5s"),
  CHECK_WITHIN(Unit.MILLIS, "30m"),
  SCHEDULES(Unit.COUNT, "500"),
  HOST_LEASE(Unit.MILLIS, "15s"),
  LOG_FILE(Unit.BYTES, "10MiB"),
  LOG_FILES(Unit.COUNT, "5");

  private final Unit unit;
  private final String standard;

  Limit(Unit unit, String standard) {
    this.unit = unit;
    this.standard = standard;
  }

  public String key() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Returns the default, as it would be written in the file. */
  public String standard() {
    return standard;
  }

  String expected() {
    return switch (unit) {
      case COUNT -> "a whole number above 0";
      case BYTES -> "a size up to 1GiB, such as \"" + standard + "\" (B, KiB, MiB or GiB)";
      case FILE_BYTES -> "a size, such as \"" + standard + "\" (B, KiB, MiB or GiB)";
      case MILLIS -> "a time above 0, such as \"" + standard + "\" (ms, s, m, h or d)";
    };
  }

  /** Returns a count, bytes or milliseconds, or nothing if the text is not such an amount. */
  OptionalLong parse(String text) {
    return parse(unit, text);
  }

  /** Reads a time such as {@code 30m} as milliseconds. */
  public static OptionalLong parseTime(String text) {
    return parse(Unit.MILLIS, text);
  }

  private static OptionalLong parse(Unit unit, String text) {
    Matcher amount = Pattern.compile("(\\d{1,9}) ?([A-Za-z]*)").matcher(text);
    if (!amount.matches()) {
      return OptionalLong.empty();
    }
    long value = Long.parseLong(amount.group(1)) * unit.factorOf(amount.group(2));
    return value > 0 && (unit == Unit.MILLIS || unit == Unit.FILE_BYTES || value <= 1 << 30)
        ? OptionalLong.of(value)
        : OptionalLong.empty();
  }

  private enum Unit {
    COUNT,
    BYTES,
    FILE_BYTES,
    MILLIS;

    long factorOf(String suffix) {
      Map<String, Integer> factors =
          switch (this) {
            case COUNT -> Map.of("", 1);
            case BYTES, FILE_BYTES ->
                Map.of("", 1, "B", 1, "KiB", 1 << 10, "MiB", 1 << 20, "GiB", 1 << 30);
            case MILLIS -> Map.of("ms", 1, "s", 1000, "m", 60_000, "h", 3_600_000, "d", 86_400_000);
          };
      return factors.getOrDefault(suffix, 0);
    }
  }
}
