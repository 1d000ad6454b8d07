package dev.stayline.core;

import dev.stayline.ground.config.Section;
import dev.stayline.ground.config.SettingsTable;
import dev.stayline.protocol.operation.OperationGroup;
import java.util.List;
import java.util.stream.Stream;

/**
 * What is known of a feature before any gateway runs.
 *
 * @param operations the groups of which it handles some or all
 */
public record Declarations(
    List<Class<? extends OperationGroup>> operations, List<SettingsTable> settings) {
  @SafeVarargs
  @SuppressWarnings("varargs") // The array is only copied.
  public static Declarations of(Class<? extends OperationGroup>... operations) {
    return new Declarations(List.of(operations), List.of());
  }

  public Declarations withSettings(String table, Section.Reader<Record> reader) {
    return new Declarations(
        operations,
        Stream.concat(settings.stream(), Stream.of(new SettingsTable(table, reader))).toList());
  }
}
