package dev.stayline.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.Role;
import dev.stayline.protocol.json.Utf8;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlTable;

/** Reads {@code stayline.toml}. Values are never quoted in an error, since some are secrets. */
public final class ConfigFile {
  private static final Pattern AGENT_NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,63}");
  private static final Pattern KEY_OF_LINE =
      Pattern.compile("\\s*(?:\\[+([\\w.\\- ]+)|([\\w.\\-]+)\\s*[=:])");

  private static final Pattern MODULE_NAME = Pattern.compile("[a-z][a-z0-9-]{0,63}");

  /** The first words of the gateway's own operations and notifications, and of those to come. */
  private static final List<String> RESERVED =
      List.of(
          "agent",
          "channel",
          "connection",
          "device",
          "gateway",
          "git",
          "module",
          "pairing",
          "presence",
          "process",
          "provider",
          "queue",
          "receipt",
          "room",
          "session",
          "token",
          "voice",
          "workspace");

  private final Path file;
  private final TomlTable root;

  private ConfigFile(Path file, TomlTable root) {
    this.file = file;
    this.root = root;
  }

  /** Reads the file. One that does not exist gives the defaults. */
  public static Config read(Path file) throws ConfigException {
    String text;
    try {
      text = Utf8.decodeFile(Files.readAllBytes(file)).replaceAll("\r\n?", "\n");
    } catch (Utf8.NotTextException e) {
      throw new ConfigException(
          "%s:%d: this line is not UTF-8; save the file as UTF-8".formatted(file, e.line()));
    } catch (NoSuchFileException e) {
      text = "";
    } catch (IOException e) {
      throw new ConfigException(file + ": cannot be read (" + e + ")");
    }
    TomlParseResult parsed = Toml.parse(text);
    if (parsed.hasErrors()) {
      throw syntaxError(file, text, parsed.errors().getFirst());
    }
    return new ConfigFile(file, parsed).config();
  }

  private static ConfigException syntaxError(Path file, String text, TomlParseError error) {
    int line = error.position().line();
    String source = text.lines().skip(line - 1).findFirst().orElse("");
    Matcher key = KEY_OF_LINE.matcher(source);
    String subject = key.lookingAt() ? requireNonNullElse(key.group(1), key.group(2)) + ": " : "";
    // The parser quotes the text that it stumbled on, which may be a secret without its quotes.
    String problem =
        String.valueOf(error.getMessage())
            .replaceFirst("^Unexpected '.{2,}?', expected", "Unexpected text, expected");
    // Text pasted from a web page brings look-alikes, such as no-break spaces and curly quotes.
    int culprit = source.codePoints().skip(error.position().column() - 1).findFirst().orElse(0);
    if (culprit > 0x7f) {
      problem = "Unexpected %s; type this character again".formatted(Character.getName(culprit));
    }
    return new ConfigException(
        "%s:%d: %s%s (column %d)"
            .formatted(file, line, subject, problem, error.position().column()));
  }

  private Config config() throws ConfigException {
    keysOf(List.of(), List.of("agents", "modules", "limits"));
    List<Config.Agent> agents = new ArrayList<>();
    for (String name : keysOf(List.of("agents"))) {
      agents.add(agent(name));
    }
    List<Config.ModuleSpec> modules = new ArrayList<>();
    for (String name : keysOf(List.of("modules"))) {
      modules.add(module(name));
    }
    return new Config(agents, modules, limits());
  }

  private Config.Agent agent(String name) throws ConfigException {
    List<String> path = List.of("agents", name);
    if (!AGENT_NAME.matcher(name).matches()) {
      throw error(path, "an agent's name is up to 64 letters, digits or . _ -");
    }
    keysOf(path, List.of("command", "env"));
    return new Config.Agent(name, command(path), env(path));
  }

  private Config.ModuleSpec module(String name) throws ConfigException {
    List<String> path = List.of("modules", name);
    if (!MODULE_NAME.matcher(name).matches() || RESERVED.contains(name)) {
      throw error(
          path,
          "a module's name is up to 64 lower-case letters, digits or dashes, and none of "
              + String.join(", ", RESERVED));
    }
    Object given =
        keysOf(path, List.of("command", "env", "role")).contains("role")
            ? root.get(child(path, "role"))
            : Role.OBSERVER.toString();
    Role role =
        Arrays.stream(Role.values())
            .filter(known -> known.toString().equals(given))
            .findFirst()
            .orElseThrow(
                () -> error(child(path, "role"), "must be \"observer\", \"driver\" or \"owner\""));
    return new Config.ModuleSpec(name, command(path), env(path), role);
  }

  private Map<String, String> env(List<String> path) throws ConfigException {
    Map<String, String> env = new LinkedHashMap<>();
    for (String variable : keysOf(child(path, "env"))) {
      List<String> at = child(child(path, "env"), variable);
      if (variable.isEmpty() || variable.contains("=") || variable.contains("\0")) {
        throw error(at, "is not a name that an environment variable can have");
      }
      env.put(variable, text(at, root.get(at), "must be a string in quotes"));
    }
    return env;
  }

  private List<String> command(List<String> table) throws ConfigException {
    List<String> path = child(table, "command");
    if (!root.contains(path)) {
      throw error(table, "needs a command, such as command = [\"my-program\", \"--flag\"]");
    }
    String expected =
        "must be a list of strings, the program and then its arguments, such as [\"my-agent\", \"--acp\"]";
    if (!(root.get(path) instanceof TomlArray words)
        || words.isEmpty()
        || "".equals(words.get(0))) {
      throw error(path, expected);
    }
    List<String> command = new ArrayList<>();
    for (Object word : words.toList()) {
      command.add(text(path, word, expected));
    }
    return command;
  }

  private Limits limits() throws ConfigException {
    Set<String> given =
        keysOf(List.of("limits"), Arrays.stream(Limit.values()).map(Limit::key).toList());
    Limits limits = Limits.STANDARD;
    for (Limit limit : Limit.values()) {
      if (given.contains(limit.key())) {
        List<String> path = List.of("limits", limit.key());
        limits =
            limits.with(
                limit,
                limit
                    .parse(String.valueOf(root.get(path)))
                    .orElseThrow(() -> error(path, "must be " + limit.expected())));
      }
    }
    if (limits.millis(Limit.DROP_SILENT_AFTER) <= limits.millis(Limit.HEARTBEAT_EVERY)) {
      throw error(List.of("limits"), "drop_silent_after must be longer than heartbeat_every");
    }
    return limits;
  }

  private String text(List<String> path, @Nullable Object value, String expected)
      throws ConfigException {
    if (value instanceof String text && !text.contains("\0")) {
      return text;
    }
    throw error(path, expected);
  }

  private Set<String> keysOf(List<String> path, List<String> known) throws ConfigException {
    Set<String> keys = keysOf(path);
    for (String key : keys) {
      if (!known.contains(key)) {
        throw error(child(path, key), "unknown key; the keys here are " + String.join(", ", known));
      }
    }
    return keys;
  }

  private Set<String> keysOf(List<String> path) throws ConfigException {
    return switch (path.isEmpty() ? root : root.get(path)) {
      case null -> Set.of();
      case TomlTable table -> table.keySet();
      default -> throw error(path, "must be a table, such as [" + Toml.joinKeyPath(path) + "]");
    };
  }

  private static List<String> child(List<String> path, String key) {
    return Stream.concat(path.stream(), Stream.of(key)).toList();
  }

  private ConfigException error(List<String> path, String problem) {
    int line = requireNonNull(root.inputPositionOf(path)).line();
    return new ConfigException(
        "%s:%d: %s: %s".formatted(file, line, Toml.joinKeyPath(path), problem));
  }
}
