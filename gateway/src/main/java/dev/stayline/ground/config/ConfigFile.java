package dev.stayline.ground.config;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads {@code stayline.toml}. */
public final class ConfigFile {
  private static final int MAX_RULES = 1000;
  private static final Pattern AGENT_NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,63}");

  private static final List<String> OWN_TABLES =
      List.of(
          "agents",
          "providers",
          "prices",
          "profiles",
          "network",
          "policy",
          "sandbox",
          "store",
          "log",
          "limits");

  private ConfigFile() {}

  /** Reads the file. One that does not exist gives the defaults. */
  public static Config read(Path file, List<SettingsTable> ofFeatures) throws ConfigException {
    Section root = Section.read(file);
    Stream<String> known =
        Stream.concat(OWN_TABLES.stream(), ofFeatures.stream().map(SettingsTable::name));
    root.withOnly(known.toArray(String[]::new));
    List<Config.Agent> agents = root.section("agents").readEach(ConfigFile::agent);
    Map<String, Record> features = new LinkedHashMap<>();
    for (SettingsTable table : ofFeatures) {
      features.put(table.name(), table.reader().read(root.section(table.name())));
    }
    return new Config(
        agents,
        ModelConfig.read(root),
        Prices.read(root.section("prices")),
        Network.read(root.section("network")),
        rules(root, MAX_RULES),
        SandboxSettings.read(root.section("sandbox")),
        StoreSettings.read(root.section("store")),
        LogSettings.read(root.section("log")),
        limits(root.section("limits")),
        features);
  }

  private static Config.Agent agent(Section agent) throws ConfigException {
    if (!AGENT_NAME.matcher(agent.name()).matches()) {
      throw agent.error("an agent's name is up to 64 letters, digits or . _ -");
    }
    agent.withOnly("command", "env");
    return new Config.Agent(agent.name(), command(agent), env(agent.section("env")));
  }

  public static Map<String, String> env(Section table) throws ConfigException {
    Map<String, String> env = new LinkedHashMap<>();
    for (String variable : table.keys()) {
      if (variable.isEmpty() || variable.contains("=") || variable.contains("\0")) {
        throw table.error(variable, "is not a name that an environment variable can have");
      }
      env.put(variable, requireNonNull(table.text(variable)));
    }
    return env;
  }

  public static List<String> command(Section table) throws ConfigException {
    if (table.value("command") == null) {
      throw table.error("needs a command, such as command = [\"my-program\", \"--flag\"]");
    }
    String expected =
        "must be a list of strings, the program and then its arguments, such as [\"my-agent\", \"--acp\"]";
    List<String> command = table.texts("command", expected);
    if (command.isEmpty() || command.getFirst().isEmpty()) {
      throw table.error("command", expected);
    }
    return command;
  }

  static List<Rule> rules(Section table, int most) throws ConfigException {
    List<Rule> rules = table.readList("policy", ConfigFile::rule);
    if (rules.size() > most) {
      throw table.error(
          "policy", "has %d rules, and may have at most %d".formatted(rules.size(), most));
    }
    return rules;
  }

  private static Rule rule(Section rule) throws ConfigException {
    rule.withOnly("action", "kind", "path", "command", "repository");
    Rule.Action action = rule.oneOf("action", List.of(Rule.Action.values()));
    if (action == null) {
      throw rule.error("needs an action: \"allow\", \"deny\" or \"ask\"");
    }
    try {
      return new Rule(
          action,
          rule.oneOf("kind", Rule.KINDS),
          rule.text("path"),
          rule.text("command"),
          rule.text("repository") == null
              ? null
              : rule.resolve(requireNonNull(rule.text("repository"))).toString());
    } catch (StaylineException e) {
      throw rule.error(e.getMessage());
    }
  }

  private static Limits limits(Section table) throws ConfigException {
    table.withOnly(Arrays.stream(Limit.values()).map(Limit::key).toArray(String[]::new));
    Limits limits = Limits.STANDARD;
    for (Limit limit : Limit.values()) {
      Object given = table.value(limit.key());
      if (given != null) {
        OptionalLong amount = limit.parse(given.toString());
        limits =
            limits.with(
                limit,
                amount.orElseThrow(() -> table.error(limit.key(), "must be " + limit.expected())));
      }
    }
    if (limits.millis(Limit.DROP_SILENT_AFTER) <= limits.millis(Limit.HEARTBEAT_EVERY)) {
      throw table.error("drop_silent_after must be longer than heartbeat_every");
    }
    if (limits.millis(Limit.HOST_LEASE) < 2000) {
      throw table.error("host_lease", "must be at least 2s");
    }
    return limits;
  }
}
