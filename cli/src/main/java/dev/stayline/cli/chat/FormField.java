package dev.stayline.cli.chat;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.conversation.Choices;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.Json;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.DecimalNode;
import tools.jackson.databind.node.LongNode;
import tools.jackson.databind.node.StringNode;

/** One field of an elicitation's form, described by its JSON schema. */
record FormField(String name, JsonNode schema, boolean required) {
  static List<FormField> allOf(RequestOpened request) {
    JsonNode form = request.params().path("requestedSchema");
    return form.path("properties")
        .propertyStream()
        .map(field ->
            new FormField(
                field.getKey(),
                field.getValue(),
                form.path("required")
                    .valueStream()
                    .anyMatch(name -> field.getKey().equals(name.stringValue("")))))
        .toList();
  }

  String question() {
    List<String> choices =
        Choices.ofField(schema).stream()
            .map(each ->
                each.title().equals(each.value())
                    ? each.value()
                    : each.title() + " (" + each.value() + ")")
            .toList();
    String hint =
        type().equals("boolean")
            ? "y or n"
            : IntStream.range(0, choices.size())
                .mapToObj(i -> (i + 1) + " " + choices.get(i))
                .collect(joining(", "));
    return Json.text(schema, "description", Json.text(schema, "title", name))
        + (hint.isEmpty() ? "" : " [" + hint + "]")
        + (required ? "" : " (optional)");
  }

  /** Returns the value that a text stands for, or nothing if an optional field is left empty. */
  Optional<JsonNode> parse(String text) {
    if (text.isBlank()) {
      if (required && !schema.hasNonNull("default")) {
        throw ErrorCode.INVALID_PARAMS.because(
            "The field '%s' needs a value: %s", name, question());
      }
      return Optional.ofNullable(Json.member(schema, "default"));
    }
    try {
      return Optional.of(
          switch (type()) {
            case "boolean" -> BooleanNode.valueOf(yesOrNo(text.strip()));
            case "integer" -> LongNode.valueOf(Long.parseLong(text.strip()));
            case "number" -> DecimalNode.valueOf(new BigDecimal(text.strip()));
            case "array" -> Json.tree(Arrays.stream(text.split(",")).map(this::choice).toList());
            default -> StringNode.valueOf(choice(text));
          });
    } catch (NumberFormatException e) {
      throw ErrorCode.INVALID_PARAMS.because(
          "The field '%s' takes a %s", name, type().equals("integer") ? "whole number" : "number");
    }
  }

  private boolean yesOrNo(String text) {
    if (!text.matches("(?i)y|yes|true|n|no|false")) {
      throw ErrorCode.INVALID_PARAMS.because("The field '%s' takes y or n", name);
    }
    return text.matches("(?i)y|yes|true");
  }

  private String choice(String text) {
    List<String> choices = choices();
    String word = text.strip();
    if (choices.isEmpty() || choices.contains(word)) {
      return word;
    }
    return IntStream.range(0, choices.size())
        .filter(i -> word.equals(Integer.toString(i + 1)))
        .mapToObj(choices::get)
        .findFirst()
        .orElseThrow(() ->
            ErrorCode.INVALID_PARAMS.because(
                "The field '%s' takes one of: %s", name, String.join(", ", choices)));
  }

  private String type() {
    return Json.text(schema, "type", "string");
  }

  private List<String> choices() {
    return Choices.ofField(schema).stream().map(Choices.Choice::value).toList();
  }
}
