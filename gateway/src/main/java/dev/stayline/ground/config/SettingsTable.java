package dev.stayline.ground.config;

/**
 * A feature's table in {@code stayline.toml}. An absent one is read as an empty one.
 *
 * @param reader checks the table, and returns the record that {@link Config#settings} then gives
 */
public record SettingsTable(String name, Section.Reader<Record> reader) {}
