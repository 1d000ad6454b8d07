package dev.stayline.protocol.event;

import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Something that can be set on a session: its mode, its model, or another of the agent's options.
 *
 * @param category {@code mode}, {@code model} or whatever else the agent says
 * @param value the chosen value's id, or a boolean for a switch, which has no choices
 */
public record Setting(
    String id,
    String name,
    @Nullable String description,
    @Nullable String category,
    JsonNode value,
    List<Choice> choices) {
  public static final String MODE = "mode";
  public static final String MODEL = "model";

  /** One value that a setting can take. */
  public record Choice(String value, String name, @Nullable String description) {}

  public Setting withValue(JsonNode chosen) {
    return new Setting(id, name, description, category, chosen, choices);
  }

  public boolean accepts(JsonNode candidate) {
    return value.isBoolean()
        ? candidate.isBoolean()
        : candidate.isString()
            && choices.stream().anyMatch(choice -> choice.value().equals(candidate.stringValue()));
  }
}
