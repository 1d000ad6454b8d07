package dev.stayline.core.agent.known;

import dev.stayline.ground.acp.Handshake;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds out which known agent something is. */
public final class KnownAgents {
  /** In order of preference for the default. */
  public static final List<KnownAgent> ALL =
      List.of(
          new Claude(), new Codex(), new OpenCode(), new Gemini(), new Copilot(), new BuiltIn());

  /** What runs a program here: a launcher, with its options, variables and class path. */
  private static final Pattern BEFORE_THE_PROGRAM =
      Pattern.compile(
          "(.*/)?(env|node|npx|bunx?|pnpm|dlx|java)|-.*|\\w+=.*|.*(\\.jar|classes)(:.*)?");

  private KnownAgents() {}

  public static Optional<KnownAgent> named(@Nullable String name) {
    return ALL.stream().filter(agent -> agent.name().equals(name)).findFirst();
  }

  /**
   * Recognises a command such as {@code codex-acp}, or {@code npx -y} and a package. A name among
   * another program's arguments does not count: it may be a model's, or run on another machine.
   */
  public static Optional<KnownAgent> startedBy(List<String> command) {
    return command.stream()
        .filter(word -> !BEFORE_THE_PROGRAM.matcher(word).matches())
        .findFirst()
        .flatMap(word ->
            ALL.stream().filter(agent -> agent.program().matcher(word).matches()).findFirst());
  }

  /** Returns the files of every agent that Stayline has heard of, by its name. */
  public static Map<String, OwnFiles> filesOfAll(Map<String, String> variables) {
    Map<String, OwnFiles> all = new HashMap<>();
    Function<String, OwnFiles> of = name -> all.computeIfAbsent(name, _ -> new OwnFiles(variables));
    ALL.forEach(agent -> agent.listOwnFiles(of.apply(agent.name())));
    // Of these two, no more is known.
    OwnFiles qwen = of.apply("qwen");
    qwen.writes(qwen.home().resolve(".qwen"), "settings.json", ".env", "extensions/", "commands/");
    OwnFiles goose = of.apply("goose");
    goose.reads(goose.configFolder().resolve("goose"));
    goose.writes(goose.dataFolder().resolve("goose"));
    goose.writes(goose.stateFolder().resolve("goose"));
    List.of(qwen, goose).forEach(OwnFiles::takesAnyKey);
    return all;
  }

  public static Optional<KnownAgent> behind(@Nullable Handshake handshake) {
    String name = handshake == null ? null : handshake.name();
    return ALL.stream().filter(agent -> name != null && agent.callsItself(name)).findFirst();
  }
}
