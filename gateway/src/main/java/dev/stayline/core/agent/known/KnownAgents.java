package dev.stayline.core.agent.known;

import dev.stayline.ground.acp.Handshake;
import java.util.List;
import java.util.Optional;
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

  public static Optional<KnownAgent> behind(@Nullable Handshake handshake) {
    String name = handshake == null ? null : handshake.name();
    return ALL.stream().filter(agent -> name != null && agent.callsItself(name)).findFirst();
  }
}
