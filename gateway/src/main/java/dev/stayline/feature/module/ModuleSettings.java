package dev.stayline.feature.module;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.ConfigFile;
import dev.stayline.ground.config.Section;
import dev.stayline.protocol.Role;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** The {@code [modules.NAME]} tables. */
record ModuleSettings(List<ModuleSpec> modules) {
  private static final Pattern NAME = Pattern.compile("[a-z][a-z0-9-]{0,63}");

  /** The role is what the module itself may call. */
  record ModuleSpec(String name, List<String> command, Map<String, String> env, Role role) {}

  static ModuleSettings read(Section table, Supplier<List<String>> reserved)
      throws ConfigException {
    return new ModuleSettings(table.readEach(module -> module(module, reserved.get())));
  }

  private static ModuleSpec module(Section table, List<String> reserved) throws ConfigException {
    String name = table.name();
    if (!NAME.matcher(name).matches() || reserved.contains(name)) {
      throw table.error(
          "a module's name is up to 64 lower-case letters, digits or dashes, and none of "
              + String.join(", ", reserved));
    }
    table.withOnly("command", "env", "role");
    Role role = requireNonNullElse(table.oneOf("role", List.of(Role.values())), Role.OBSERVER);
    return new ModuleSpec(
        name, ConfigFile.command(table), ConfigFile.env(table.section("env")), role);
  }
}
