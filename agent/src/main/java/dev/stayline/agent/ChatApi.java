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

/** OpenAI's chat completions, which Ollama and llama.cpp speak too. */
final class ChatApi implements ModelApi {
  @Override
  public String path() {
    return "/chat/completions";
  }

  @Override
  public ObjectNode request(ModelContext context, List<ObjectNode> tools) {
    ObjectNode request = Json.object();
    request.putObject("stream_options").put("include_usage", true);
    tools.forEach(tool ->
        request
            .withArrayProperty("tools")
            .addObject()
            .put("type", "function")
            .set("function", tool));
    ArrayNode messages = request.putArray("messages");
    messages.addObject().put("role", "system").put("content", context.instructions());
    for (ModelContext.Entry entry : context.conversation()) {
      ObjectNode message = messages.addObject().put("content", entry.text());
      if (entry.kind() == ModelContext.Kind.RESULT) {
        message.put("role", "tool").put("tool_call_id", entry.callId());
      } else {
        message.put("role", entry.kind().name().toLowerCase(Locale.ROOT));
      }
      entry
          .calls()
          .forEach(call ->
              message
                  .withArrayProperty("tool_calls")
                  .addObject()
                  .put("id", call.id())
                  .put("type", "function")
                  .putObject("function")
                  .put("name", call.name())
                  .put("arguments", call.arguments()));
    }
    return request;
  }

  @Override
  public @Nullable JsonNode read(JsonNode event, Reply reply) {
    JsonNode choice = event.at("/choices/0");
    JsonNode delta = choice.path("delta");
    reply.think(Json.text(delta, "reasoning_content", Json.text(delta, "reasoning", "")));
    reply.say(Json.text(delta, "content", "") + Json.text(delta, "refusal", ""));
    delta.path("tool_calls").forEach(part -> addToCalls(part, reply));
    reply.stopReason =
        switch (Json.text(choice, "finish_reason", "")) {
          case "" -> reply.stopReason;
          case "length" -> "max_tokens";
          case "content_filter" -> "refusal";
          default -> TurnEnded.END_TURN;
        };
    return Json.member(event, "error");
  }

  /**
   * Some servers give every call the index 0, and some give none, so a new id always starts a new
   * call.
   */
  private static void addToCalls(JsonNode part, Reply reply) {
    int index = part.path("index").intValue(0);
    String id = Json.text(part, "id", "");
    String arguments = Json.text(part.path("function"), "arguments", "");
    Integer place = reply.callAt.get(index);
    if (place == null || (!id.isEmpty() && !id.equals(reply.calls.get(place).id()))) {
      reply.callAt.put(index, reply.calls.size());
      reply.calls.add(
          new ModelContext.ToolCall(
              id.isEmpty() ? "call_" + Ids.next() : id,
              Json.text(part.path("function"), "name", ""),
              arguments));
    } else {
      ModelContext.ToolCall begun = reply.calls.get(place);
      reply.calls.set(
          place,
          new ModelContext.ToolCall(begun.id(), begun.name(), begun.arguments() + arguments));
    }
  }
}
