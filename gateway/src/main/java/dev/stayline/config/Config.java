package dev.stayline.config;

import java.util.List;
import java.util.Map;

/** What {@code stayline.toml} says, with defaults for the rest. */
public record Config(List<Agent> agents, Limits limits) {
  /** An {@code [agents.NAME]} table. */
  public record Agent(String name, List<String> command, Map<String, String> env) {}
}
