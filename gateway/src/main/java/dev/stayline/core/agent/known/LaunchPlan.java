package dev.stayline.core.agent.known;

import dev.stayline.ground.process.Launch;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.node.ObjectNode;

/** A process's command and environment while a {@link KnownAgent} adds to them. */
public final class LaunchPlan {
  final Hook hook;
  final List<String> arguments = new ArrayList<>();
  final Map<String, String> env;

  /** By their paths in the hook's folder. */
  final Map<String, String> files = new HashMap<>();

  private final Launch plain;

  public LaunchPlan(Launch plain, Hook hook) {
    this.plain = plain;
    this.hook = hook;
    env = new HashMap<>(plain.env());
  }

  /** Returns a variable as the process would have it. */
  Optional<String> variable(String name) {
    return Optional.ofNullable(env.getOrDefault(name, System.getenv(name)))
        .filter(value -> !value.isBlank());
  }

  /** Edits the JSON object in a variable, and keeps what the user has put there. */
  void editJson(String name, Consumer<ObjectNode> edit) {
    try {
      ObjectNode value = Json.MAPPER.readTree(variable(name).orElse("{}")).asObject();
      edit.accept(value);
      env.put(name, value.toString());
    } catch (JacksonException e) {
      throw ErrorCode.AGENT_UNAVAILABLE.because("The variable %s must hold a JSON object", name);
    }
  }

  /** Arguments are not given to a program that only wraps the agent. */
  public Launch launch(boolean wrapped) {
    return new Launch(
        wrapped
            ? plain.command()
            : Stream.concat(plain.command().stream(), arguments.stream()).toList(),
        env,
        plain.cwd(),
        files);
  }
}
