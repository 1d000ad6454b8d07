package dev.stayline.cli.chat;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Builds answers to an agent's requests from what a person means. */
public final class Answers {
  private Answers() {}

  /** Allows once or, if asked to, always. Once is never widened to always. */
  public static Respond allow(String sessionId, RequestOpened request, boolean always) {
    return choose(sessionId, request, always ? "allow_always" : "allow_once")
        .orElseThrow(() ->
            ErrorCode.INVALID_PARAMS.because(
                "This request has no option to allow %s. Its options are: %s",
                always ? "always" : "once",
                request.options().stream()
                    .map(RequestOpened.Answer::optionId)
                    .collect(joining(", "))));
  }

  /** Refuses, and has the agent told the message, if there is one. */
  public static Respond deny(String sessionId, RequestOpened request, @Nullable String message) {
    Respond refusal = deny(sessionId, request);
    return new Respond(
        sessionId, refusal.requestId(), refusal.optionId(), refusal.result(), message);
  }

  public static Respond deny(String sessionId, RequestOpened request) {
    if (request.kind() == RequestOpened.Kind.ELICITATION) {
      return new Respond(
          sessionId, request.requestId(), null, Json.object().put("action", "decline"));
    }
    return choose(sessionId, request, "reject_once")
        .orElseGet(() ->
            new Respond(
                sessionId,
                request.requestId(),
                null,
                Json.object().set("outcome", Json.object().put("outcome", "cancelled"))));
  }

  private static Optional<Respond> choose(String sessionId, RequestOpened request, String kind) {
    return request.options().stream()
        .filter(option -> option.kind().equals(kind))
        .findFirst()
        .map(option -> new Respond(sessionId, request.requestId(), option.optionId(), null));
  }

  /** Accepts an elicitation with the text that was given for each of its fields. */
  public static Respond accept(String sessionId, RequestOpened request, Map<String, String> given) {
    List<FormField> fields = FormField.allOf(request);
    List<String> names = fields.stream().map(FormField::name).toList();
    if (!names.containsAll(given.keySet())) {
      throw ErrorCode.INVALID_PARAMS.because(
          "The fields of this request are: %s",
          names.isEmpty() ? "none" : String.join(", ", names));
    }
    ObjectNode result = Json.object().put("action", "accept");
    for (FormField field : fields) {
      field
          .parse(given.getOrDefault(field.name(), ""))
          .ifPresent(value -> result.withObjectProperty("content").set(field.name(), value));
    }
    return new Respond(sessionId, request.requestId(), null, result);
  }
}
