package dev.stayline.ground.config;

import static java.util.Objects.requireNonNullElse;

import java.lang.System.Logger.Level;
import java.util.List;

/**
 * The {@code [log]} table. The {@code format} is that of standard error; the files always have
 * JSON.
 */
public record LogSettings(Level level, Format format) {
  public static final LogSettings STANDARD = new LogSettings(Level.INFO, Format.TEXT);

  /** What can be chosen as the least that is logged. */
  private static final List<Level> LEVELS =
      List.of(Level.DEBUG, Level.INFO, Level.WARNING, Level.ERROR);

  /** How a record is written. */
  public enum Format {
    TEXT,
    JSON
  }

  static LogSettings read(Section table) throws ConfigException {
    table.withOnly("level", "format");
    return new LogSettings(
        requireNonNullElse(table.oneOf("level", LEVELS), STANDARD.level),
        requireNonNullElse(table.oneOf("format", List.of(Format.values())), STANDARD.format));
  }
}
