package dev.stayline.protocol.conversation;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** How a command ended. An agent may know neither the code nor the signal. */
public record ExitStatus(@Nullable Long code, @Nullable String signal) {
  private static final List<String> CODE_NAMES = List.of("exitCode", "exit_code", "exit");
  private static final Pattern CODE_IN_TEXT = Pattern.compile("Exit code (-?\\d{1,10})\\b");

  static ExitStatus of(JsonNode status) {
    String signal = Json.text(status, "signal");
    return new ExitStatus(
        codeIn(status).orElse(null), signal == null ? null : Excerpt.of(signal, 32));
  }

  /** ACP v1 has no field for it, so each agent puts it somewhere in the raw output of the call. */
  static Optional<ExitStatus> inRawOutput(JsonNode output, boolean failed) {
    Matcher said = CODE_IN_TEXT.matcher(output.stringValue(""));
    if (failed && said.lookingAt()) {
      return Optional.of(new ExitStatus(Long.valueOf(said.group(1)), null));
    }
    return Stream.concat(
            Stream.of(output, output.path("metadata")), output.path("contents").valueStream())
        .flatMap(holder -> codeIn(holder).stream())
        .findFirst()
        .map(code -> new ExitStatus(code, null));
  }

  private static Optional<Long> codeIn(JsonNode holder) {
    return CODE_NAMES.stream()
        .map(holder::path)
        .filter(code -> code.isInt() || code.isLong())
        .map(JsonNode::longValue)
        .findFirst();
  }

  public boolean isFailure() {
    return code != null ? code != 0 : signal != null;
  }

  /** Returns such words as "exit code 3", or nothing if the agent has said only that it ended. */
  public Optional<String> words() {
    return code != null
        ? Optional.of("exit code " + code)
        : Optional.ofNullable(signal).map(name -> "signal " + name);
  }
}
