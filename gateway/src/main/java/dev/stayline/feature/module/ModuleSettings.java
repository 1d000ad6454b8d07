package dev.stayline.feature.module;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.ConfigFile;
import dev.stayline.ground.config.Section;
import dev.stayline.protocol.Role;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** The {@code [modules.NAME]} tables. */
record ModuleSettings(List<ModuleSpec> modules) {
  private static final Pattern NAME = Pattern.compile("[a-z][a-z0-9-]{0,63}");

  /** The role is what the module itself may call. */
  record ModuleSpec(String name, List<String> command, Map<String, String> env, Role role) {
    /** Adds variables, which the module's own override. */
    ModuleSpec over(Map<String, String> base) {
      Map<String, String> all = new HashMap<>(base);
      all.putAll(env);
      return new ModuleSpec(name, command, all, role);
    }
  }

  static ModuleSettings read(Section table, Supplier<List<String>> reserved)
      throws ConfigException {
    List<ModuleSpec> modules = new ArrayList<>();
    for (String name : table.keys()) {
      Section module = table.section(name);
      if (!NAME.matcher(name).matches() || reserved.get().contains(name)) {
        throw module.error(
            "a module's name is up to 64 lower-case letters, digits or dashes, and none of "
                + String.join(", ", reserved.get()));
      }
      module.withOnly(List.of("command", "env", "role"));
      Role role = requireNonNullElse(module.oneOf("role", List.of(Role.values())), Role.OBSERVER);
      modules.add(
          new ModuleSpec(
              name, ConfigFile.command(module), ConfigFile.env(module.section("env")), role));
    }
    return new ModuleSettings(modules);
  }
}
