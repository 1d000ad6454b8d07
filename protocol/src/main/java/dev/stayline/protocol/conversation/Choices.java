package dev.stayline.protocol.conversation;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.json.Json;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What a person may answer to a request, and what they did answer, in words. */
public final class Choices {
  private Choices() {}

  /** One value that a field of a form may have. */
  public record Choice(String value, String title) {}

  public static List<Choice> ofField(JsonNode schema) {
    JsonNode item = schema.has("items") ? schema.path("items") : schema;
    return Stream.of("enum", "oneOf", "anyOf")
        .flatMap(key -> item.path(key).valueStream())
        .map(choice -> {
          String value = choice.stringValue(Json.text(choice, "const", ""));
          return new Choice(value, Json.text(choice, "title", value));
        })
        .toList();
  }

  /** Returns the names of a permission's options, or a line for each field of a form. */
  public static List<String> of(RequestOpened request) {
    if (request.kind() == RequestOpened.Kind.PERMISSION) {
      return request.options().stream().map(RequestOpened.Answer::name).toList();
    }
    return request
        .params()
        .at("/requestedSchema/properties")
        .propertyStream()
        .map(field -> {
          JsonNode schema = field.getValue();
          String titles = ofField(schema).stream().map(Choice::title).collect(joining(" / "));
          return Json.text(schema, "description", Json.text(schema, "title", field.getKey()))
              + (titles.isEmpty() ? "" : ": " + titles);
        })
        .toList();
  }

  /** Returns the message of a refusal or the values of a form, or else an empty text. */
  public static String saidIn(RequestResolved answer) {
    if (answer.message() != null || answer.result() == null) {
      return requireNonNullElse(answer.message(), "");
    }
    return answer
        .result()
        .path("content")
        .propertyStream()
        .map(field ->
            field.getKey() + " = " + field.getValue().stringValue(field.getValue().toString()))
        .collect(joining(", "));
  }
}
