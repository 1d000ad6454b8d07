package dev.stayline.core.agent;

import dev.stayline.core.agent.known.KnownAgents;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A name and a command.
 *
 * @param missing what to do if the command's program is not found
 * @param login how its user logs in, for when the agent itself does not say
 */
public record AgentKind(
    String name,
    String title,
    List<String> command,
    Map<String, String> env,
    String missing,
    @Nullable String login,
    @Nullable NpmPackage npm) {
  public AgentKind(
      String name,
      String title,
      List<String> command,
      Map<String, String> env,
      String missing,
      @Nullable String login) {
    this(name, title, command, env, missing, login, null);
  }

  /** Agents that need no configuration, in order of preference for the default. */
  static final List<AgentKind> WELL_KNOWN =
      Stream.concat(
              KnownAgents.ALL.stream().flatMap(agent -> agent.kind().stream()),
              Stream.of(
                  known(
                      "qwen",
                      "Qwen Code",
                      "qwen --acp",
                      "npm install -g @qwen-code/qwen-code",
                      "run `qwen` once"),
                  known(
                      "goose",
                      "Goose",
                      "goose acp",
                      "see https://github.com/block/goose",
                      "run `goose configure`")))
          .toList();

  /** An agent that comes with Stayline. */
  public static AgentKind builtIn(String name, String title, List<String> command) {
    return new AgentKind(
        name, title, command, Map.of(), "restart the gateway, whose Java has moved", null);
  }

  public static AgentKind known(
      String name, String title, String command, String install, String login) {
    return new AgentKind(name, title, List.of(command.split(" ")), Map.of(), install, login);
  }

  public static AgentKind known(
      String name, String title, String command, NpmPackage npm, String login) {
    return new AgentKind(
        name,
        title,
        List.of(command.split(" ")),
        Map.of(),
        "run `stayline agents install %s`, or npm install -g %s".formatted(name, npm.name()),
        login,
        npm);
  }
}
