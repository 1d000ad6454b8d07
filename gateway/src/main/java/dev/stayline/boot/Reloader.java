package dev.stayline.boot;

import dev.stayline.core.agent.Roster;
import dev.stayline.core.policy.Policy;
import dev.stayline.core.sandbox.Sandbox;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.process.Supervisor;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.UpkeepOperations.Reloaded;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies a changed configuration to a running gateway, as far as that can be done. Thread-safe.
 */
final class Reloader {
  private static final Logger LOG = System.getLogger(Reloader.class.getName());

  private record Part(
      String name, Function<Config, @Nullable Object> value, @Nullable Consumer<Config> apply) {}

  private final Path file;
  private final Config atStart;
  private final List<Part> parts;
  private Config last;
  private boolean hadFile;

  Reloader(
      Path file,
      Config atStart,
      Roster roster,
      Policy policy,
      Sandbox sandbox,
      Supervisor supervisor) {
    this.file = file;
    this.atStart = atStart;
    this.last = atStart;
    Stream<Part> limits =
        Stream.of(Limit.values())
            .filter(limit -> limit != Limit.RUNNING_AGENTS)
            .map(limit ->
                new Part(
                    "limits." + limit.key(), config -> config.limits().values().get(limit), null));
    hadFile = Files.exists(file);
    Stream<Part> tables =
        Stream.of(
            new Part("agents", Config::agents, config -> roster.configure(config.agents())),
            new Part("policy", Config::rules, config -> policy.configure(config.rules())),
            new Part("sandbox", Config::sandbox, config -> sandbox.configure(config.sandbox())),
            new Part("log", Config::log, config -> Logs.apply(config.log())),
            new Part(
                "limits.running_agents",
                Reloader::capacity,
                config -> supervisor.limitTo(capacity(config))),
            new Part("providers", config -> config.models().providers(), null),
            new Part("profiles", config -> config.models().profiles(), null),
            new Part("prices", Config::prices, null),
            new Part("network", Config::network, null),
            new Part("store", Config::store, null));
    Stream<Part> features =
        atStart.features().keySet().stream()
            .map(name -> new Part(name, config -> config.features().get(name), null));
    parts = Stream.of(tables, features, limits).flatMap(each -> each).toList();
  }

  private static int capacity(Config config) {
    return config.limits().amount(Limit.RUNNING_AGENTS);
  }

  /** Blocks. */
  synchronized Reloaded reload() {
    Config next;
    try {
      if (hadFile && !Files.exists(file)) {
        throw new ConfigException(file + ": it is gone. An empty file gives the defaults");
      }
      hadFile = Files.exists(file);
      next = Features.readConfig(file);
    } catch (ConfigException e) {
      LOG.log(Level.WARNING, "The configuration stays as it was. {0}", e.getMessage());
      throw ErrorCode.PARSE_ERROR.because("Nothing has changed, because of %s", e.getMessage());
    }
    List<String> applied = new ArrayList<>();
    List<String> needRestart = new ArrayList<>();
    for (Part part : parts) {
      Consumer<Config> apply = part.apply();
      if (!Objects.equals(
          part.value().apply(next), part.value().apply(apply == null ? atStart : last))) {
        Optional.ofNullable(apply).ifPresent(change -> change.accept(next));
        (apply == null ? needRestart : applied).add(part.name());
      }
    }
    last = next;
    LOG.log(
        Level.INFO,
        "The configuration was read again. Applied: {0}. Waiting for a restart: {1}",
        applied,
        needRestart);
    return new Reloaded(applied, needRestart);
  }
}
