package dev.stayline.protocol.event;

import dev.stayline.protocol.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What an agent's session update means, whichever version of ACP it was written in. */
public sealed interface Update {
  /** The member that names an update's kind. */
  String KIND = "sessionUpdate";

  /** Whose words a message holds. */
  enum Voice {
    USER,
    AGENT,
    THOUGHT
  }

  /** More of a message or, if {@code whole}, all of it so far. */
  record Message(Voice voice, @Nullable String messageId, List<JsonNode> content, boolean whole)
      implements Update {}

  /** Some fields of a tool call. Those left out keep their values. */
  record ToolCall(String toolCallId, JsonNode fields) implements Update {}

  /** One more piece of a tool call's content. */
  record ToolOutput(String toolCallId, JsonNode content) implements Update {}

  /** The whole plan. Each entry has {@code content} and {@code status}. */
  record Plan(List<JsonNode> entries) implements Update {}

  /** Any other kind, known to ACP or not. */
  record Other(String kind, JsonNode fields) implements Update {}

  static Update of(JsonNode update) {
    String kind = Json.text(update, KIND, "");
    String toolCallId = Json.text(update, "toolCallId", "");
    return switch (kind) {
      case "user_message_chunk", "user_message" -> message(Voice.USER, kind, update);
      case "agent_message_chunk", "agent_message" -> message(Voice.AGENT, kind, update);
      case "agent_thought_chunk", "agent_thought" -> message(Voice.THOUGHT, kind, update);
      case "tool_call", "tool_call_update" -> new ToolCall(toolCallId, update);
      case "tool_call_content_chunk" -> new ToolOutput(toolCallId, update.path("content"));
      case "plan" -> new Plan(update.path("entries").valueStream().toList());
      case "plan_update" ->
          update.path("plan").has("entries")
              ? new Plan(update.path("plan").path("entries").valueStream().toList())
              : new Other(kind, update);
      default -> new Other(kind, update);
    };
  }

  private static Message message(Voice voice, String kind, JsonNode update) {
    boolean whole = !kind.endsWith("_chunk");
    JsonNode content = update.path("content");
    return new Message(
        voice,
        Json.text(update, "messageId"),
        whole ? content.valueStream().toList() : List.of(content),
        whole);
  }
}
