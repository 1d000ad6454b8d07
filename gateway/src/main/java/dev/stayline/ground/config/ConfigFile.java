package dev.stayline.ground.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.OperationGroup;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads {@code stayline.toml}. */
public final class ConfigFile {
  private static final int MAX_RULES = 1000;
  private static final Pattern AGENT_NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,63}");
  private static final Pattern MODULE_NAME = Pattern.compile("[a-z][a-z0-9-]{0,63}");

  private ConfigFile() {}

  /** Reads the file. One that does not exist gives the defaults. */
  public static Config read(Path file) throws ConfigException {
    Section root =
        Section.read(file)
            .withOnly(
                List.of(
                    "agents",
                    "providers",
                    "profiles",
                    "modules",
                    "network",
                    "workspace",
                    "policy",
                    "notify",
                    "rooms",
                    "store",
                    "host",
                    "log",
                    "limits"));
    List<Config.Agent> agents = new ArrayList<>();
    for (String name : root.section("agents").keys()) {
      agents.add(agent(name, root.section("agents").section(name)));
    }
    List<Config.ModuleSpec> modules = new ArrayList<>();
    for (String name : root.section("modules").keys()) {
      modules.add(module(name, root.section("modules").section(name)));
    }
    List<Rule> rules = rules(root, MAX_RULES);
    return new Config(
        agents,
        ModelConfig.read(root),
        modules,
        Network.read(root.section("network")),
        folders(root.section("workspace")),
        rules,
        NotifySettings.read(root.section("notify")),
        RoomSettings.read(root.section("rooms")),
        StoreSettings.read(root.section("store")),
        HostSettings.read(root.section("host")),
        LogSettings.read(root.section("log")),
        limits(root.section("limits")));
  }

  private static Config.Agent agent(String name, Section agent) throws ConfigException {
    if (!AGENT_NAME.matcher(name).matches()) {
      throw agent.error("an agent's name is up to 64 letters, digits or . _ -");
    }
    agent.withOnly(List.of("command", "env"));
    return new Config.Agent(name, command(agent), env(agent.section("env")));
  }

  private static Config.ModuleSpec module(String name, Section module) throws ConfigException {
    List<String> reserved = OperationGroup.subjects();
    if (!MODULE_NAME.matcher(name).matches() || reserved.contains(name)) {
      throw module.error(
          "a module's name is up to 64 lower-case letters, digits or dashes, and none of "
              + String.join(", ", reserved));
    }
    module.withOnly(List.of("command", "env", "role"));
    Role role = requireNonNullElse(module.oneOf("role", List.of(Role.values())), Role.OBSERVER);
    return new Config.ModuleSpec(name, command(module), env(module.section("env")), role);
  }

  static Map<String, String> env(Section table) throws ConfigException {
    Map<String, String> env = new LinkedHashMap<>();
    for (String variable : table.keys()) {
      if (variable.isEmpty() || variable.contains("=") || variable.contains("\0")) {
        throw table.error(variable, "is not a name that an environment variable can have");
      }
      env.put(variable, requireNonNull(table.text(variable)));
    }
    return env;
  }

  static List<String> command(Section table) throws ConfigException {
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
    List<Section> given = table.sections("policy");
    if (given.size() > most) {
      throw table.error(
          "policy", "has %d rules, and may have at most %d".formatted(given.size(), most));
    }
    List<Rule> rules = new ArrayList<>();
    for (Section rule : given) {
      rules.add(rule(rule));
    }
    return rules;
  }

  private static Rule rule(Section rule) throws ConfigException {
    rule.withOnly(List.of("action", "kind", "path", "command"));
    Rule.Action action = rule.oneOf("action", List.of(Rule.Action.values()));
    if (action == null) {
      throw rule.error("needs an action: \"allow\", \"deny\" or \"ask\"");
    }
    try {
      return new Rule(
          action, rule.oneOf("kind", Rule.KINDS), rule.text("path"), rule.text("command"));
    } catch (StaylineException e) {
      throw rule.error(e.getMessage());
    }
  }

  private static Config.Folders folders(Section workspace) throws ConfigException {
    workspace.withOnly(List.of("roots", "read_only", "worktrees"));
    String worktrees = workspace.text("worktrees");
    return new Config.Folders(
        workspace.value("roots") == null ? null : paths(workspace, "roots"),
        paths(workspace, "read_only"),
        worktrees == null ? null : workspace.resolve(worktrees));
  }

  private static List<Path> paths(Section table, String key) throws ConfigException {
    String expected = "must be a list of folders that start with / or ~/, such as [\"~/src\"]";
    List<String> folders = table.texts(key, expected);
    if (!folders.stream().allMatch(folder -> RealPath.expandHome(folder).startsWith("/"))) {
      throw table.error(key, expected);
    }
    return folders.stream().map(table::resolve).toList();
  }

  private static Limits limits(Section table) throws ConfigException {
    table.withOnly(Arrays.stream(Limit.values()).map(Limit::key).toList());
    Limits limits = Limits.STANDARD;
    for (Limit limit : Limit.values()) {
      Object given = table.value(limit.key());
      if (given != null) {
        limits =
            limits.with(
                limit,
                limit
                    .parse(given.toString())
                    .orElseThrow(() -> table.error(limit.key(), "must be " + limit.expected())));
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
