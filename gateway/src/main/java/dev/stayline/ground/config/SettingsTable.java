package dev.stayline.ground.config;

/** A feature's table in {@code stayline.toml}. An absent one is read as an empty one. */
public record SettingsTable(String name, Reader reader) {
  /** Checks a table, and returns the record that {@link Config#settings} then gives. */
  public interface Reader {
    Record read(Section table) throws ConfigException;
  }
}
