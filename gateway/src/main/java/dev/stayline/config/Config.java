package dev.stayline.config;

import dev.stayline.protocol.Role;
import java.util.List;
import java.util.Map;

/** What {@code stayline.toml} says, with defaults for the rest. */
public record Config(List<Agent> agents, List<ModuleSpec> modules, Limits limits) {
  /** A {@code [modules.NAME]} table. The role is what the module itself may call. */
  public record ModuleSpec(String name, List<String> command, Map<String, String> env, Role role) {}

  /** An {@code [agents.NAME]} table. */
  public record Agent(String name, List<String> command, Map<String, String> env) {}
}
