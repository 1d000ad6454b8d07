package dev.stayline.ground.config;

import dev.stayline.protocol.Rule;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What {@code stayline.toml} says, with defaults for the rest.
 *
 * @param features each feature's settings, by the name of its table
 */
public record Config(
    List<Agent> agents,
    ModelConfig models,
    Prices prices,
    Network network,
    List<Rule> rules,
    SandboxSettings sandbox,
    @Nullable StoreSettings store,
    LogSettings log,
    Limits limits,
    Map<String, Record> features) {
  /** Returns nothing if this gateway is built without that feature. */
  public <T extends Record> Optional<T> find(Class<T> settings) {
    return features.values().stream().filter(settings::isInstance).map(settings::cast).findFirst();
  }

  public <T extends Record> T settings(Class<T> settings) {
    return find(settings).orElseThrow();
  }

  /** An {@code [agents.NAME]} table. */
  public record Agent(String name, List<String> command, Map<String, String> env) {}
}
