package dev.stayline.agent;

import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.json.Json;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * OpenAI's responses. The provider is asked to store nothing, so each request has the whole
 * conversation.
 */
final class ResponsesApi implements ModelApi {
  @Override
  public String path() {
    return "/responses";
  }

  @Override
  public ObjectNode request(ModelContext context, List<ObjectNode> tools) {
    ObjectNode request =
        Json.object().put("instructions", context.instructions()).put("store", false);
    tools.forEach(tool ->
        request
            .withArrayProperty("tools")
            .addObject()
            .put("type", "function")
            .put("strict", false)
            .setAll(tool));
    ArrayNode input = request.putArray("input");
    for (ModelContext.Entry entry : context.conversation()) {
      if (entry.kind() == ModelContext.Kind.RESULT) {
        input
            .addObject()
            .put("type", "function_call_output")
            .put("call_id", entry.callId())
            .put("output", entry.text());
      } else if (!entry.text().isEmpty()) {
        input
            .addObject()
            .put("role", entry.kind().name().toLowerCase(Locale.ROOT))
            .put("content", entry.text());
      }
      entry
          .calls()
          .forEach(call ->
              input
                  .addObject()
                  .put("type", "function_call")
                  .put("call_id", call.id())
                  .put("name", call.name())
                  .put("arguments", call.arguments()));
    }
    return request;
  }

  @Override
  public @Nullable JsonNode read(JsonNode event, Reply reply) {
    JsonNode item = event.path("item");
    switch (Json.text(event, "type", "")) {
      case "response.output_text.delta", "response.refusal.delta" ->
          reply.say(Json.text(event, "delta", ""));
      case "response.reasoning_summary_text.delta", "response.reasoning_text.delta" ->
          reply.think(Json.text(event, "delta", ""));
      case "response.output_item.done" -> {
        if ("function_call".equals(Json.text(item, "type"))) {
          reply.calls.add(
              new ModelContext.ToolCall(
                  Json.text(item, "call_id", "call_" + Ids.next()),
                  Json.text(item, "name", ""),
                  Json.text(item, "arguments", "")));
        }
      }
      case "response.completed" -> reply.stopReason = TurnEnded.END_TURN;
      case "response.incomplete" ->
          reply.stopReason =
              "content_filter"
                      .equals(event.at("/response/incomplete_details/reason").stringValue(""))
                  ? "refusal"
                  : "max_tokens";
      case "response.failed" -> {
        return event.at("/response/error").isObject() ? event.at("/response/error") : event;
      }
      case "error" -> {
        return event.has("error") ? event.path("error") : event;
      }
      default -> {}
    }
    return null;
  }
}
