package dev.stayline.ground.config;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Locale;

/**
 * The {@code [log]} table. The {@code format} is that of standard error; the files always have
 * JSON.
 */
public record LogSettings(Level level, Format format) {
  public static final LogSettings STANDARD = new LogSettings(Level.INFO, Format.TEXT);

  /** The least that is logged. */
  public enum Level {
    DEBUG,
    INFO,
    WARNING,
    ERROR;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** How a record is written. */
  public enum Format {
    TEXT,
    JSON;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  static LogSettings read(Section table) throws ConfigException {
    table.withOnly(List.of("level", "format"));
    return new LogSettings(
        requireNonNullElse(table.oneOf("level", List.of(Level.values())), STANDARD.level),
        requireNonNullElse(table.oneOf("format", List.of(Format.values())), STANDARD.format));
  }
}
