package dev.stayline.core.agent.known;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.node.ObjectNode;

/** What a process is given besides the gateway's own environment, while that is put together. */
class Variables {
  final Map<String, String> env;

  Variables(Map<String, String> given) {
    env = new HashMap<>(given);
  }

  /** Returns a variable as the process would have it. */
  final Optional<String> variable(String name) {
    return Optional.ofNullable(env.getOrDefault(name, System.getenv(name)))
        .filter(value -> !value.isBlank());
  }

  /** Makes those of these variables empty that the process would have. */
  final void clear(String... names) {
    Stream.of(names).filter(name -> variable(name).isPresent()).forEach(name -> env.put(name, ""));
  }

  /** Edits the JSON object in a variable, and keeps what the user has put there. */
  final void editJson(String name, Consumer<ObjectNode> edit) {
    try {
      ObjectNode value =
          Json.MAPPER
              .reader()
              .with(JsonReadFeature.ALLOW_JAVA_COMMENTS)
              .with(JsonReadFeature.ALLOW_TRAILING_COMMA)
              .readTree(variable(name).orElse("{}"))
              .asObject();
      edit.accept(value);
      env.put(name, value.toString());
    } catch (JacksonException e) {
      throw ErrorCode.AGENT_UNAVAILABLE.because("The variable %s must hold a JSON object", name);
    }
  }
}
