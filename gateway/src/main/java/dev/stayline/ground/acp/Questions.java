package dev.stayline.ground.acp;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The requests with which an agent asks its user something, and the answers that they take. */
public final class Questions {
  public static final String PERMISSION = "session/request_permission";
  public static final String ELICITATION = "elicitation/create";

  public static final String ELICITATION_COMPLETE = "elicitation/complete";

  private static final int TITLE_LENGTH = 500;

  private Questions() {}

  /** Reads a request, or returns nothing if it is no question for the user. */
  public static Optional<RequestOpened> read(String requestId, String method, JsonNode params) {
    boolean permission = method.equals(PERMISSION);
    if (!permission && !method.equals(ELICITATION)) {
      return Optional.empty();
    }
    String title =
        permission
            ? Json.text(
                params, "title", Json.text(Content.toolCallOf(params), "title", "Use a tool"))
            : Json.text(params, "message", "The agent has a question");
    return Optional.of(
        new RequestOpened(
            requestId,
            permission ? RequestOpened.Kind.PERMISSION : RequestOpened.Kind.ELICITATION,
            Excerpt.of(title, TITLE_LENGTH),
            permission
                ? params.path("options").valueStream().map(Questions::answer).toList()
                : List.of(),
            params,
            null,
            null));
  }

  private static RequestOpened.Answer answer(JsonNode option) {
    String id = Json.text(option, "optionId", "");
    return new RequestOpened.Answer(
        id, Json.text(option, "name", id), Json.text(option, "kind", ""));
  }

  public static JsonNode selected(String optionId) {
    return Json.object()
        .set("outcome", Json.object().put("outcome", "selected").put("optionId", optionId));
  }

  public static JsonNode cancelled(RequestOpened.Kind kind) {
    return switch (kind) {
      case PERMISSION -> Json.object().set("outcome", Json.object().put("outcome", "cancelled"));
      case ELICITATION -> Json.object().put("action", "cancel");
    };
  }

  /**
   * Refuses a result that does not answer the request.
   *
   * @return the option that it selects, if any
   */
  public static RequestOpened.@Nullable Answer check(
      RequestOpened.Kind kind, List<RequestOpened.Answer> options, JsonNode result) {
    if (kind == RequestOpened.Kind.ELICITATION) {
      if (!Set.of("accept", "decline", "cancel").contains(Json.text(result, "action", ""))) {
        throw ErrorCode.INVALID_PARAMS.because(
            "An elicitation takes a 'result' whose 'action' is accept (with 'content'), decline or cancel");
      }
      return null;
    }
    JsonNode outcome = result.path("outcome");
    String word = Json.text(outcome, "outcome", "");
    if (word.equals("cancelled")) {
      return null;
    }
    return options.stream()
        .filter(option ->
            word.equals("selected") && option.optionId().equals(Json.text(outcome, "optionId")))
        .findFirst()
        .orElseThrow(() ->
            ErrorCode.INVALID_PARAMS.because(
                "That is not one of this request's options, which are: %s",
                options.stream().map(RequestOpened.Answer::optionId).collect(joining(", "))));
  }
}
