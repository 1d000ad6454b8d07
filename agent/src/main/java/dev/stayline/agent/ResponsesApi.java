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
  public ObjectNode request(
      ModelContext context, ModelContext.Model model, List<ObjectNode> tools) {
    ObjectNode request =
        Json.object().put("instructions", context.instructions()).put("store", false);
    request.putArray("include").add("reasoning.encrypted_content");
    tools.forEach(tool ->
        request
            .withArrayProperty("tools")
            .addObject()
            .put("type", "function")
            .put("strict", false)
            .setAll(tool));
    ArrayNode input = request.putArray("input");
    for (ModelContext.Entry entry : context.conversation()) {
      ModelContext.Source source = entry.source();
      // Reasoning is encrypted for one model.
      if (source != null
          && source.model().equals(model)
          && source.sent() instanceof ArrayNode items
          && !items.isEmpty()) {
        input.addAll(items);
        continue;
      }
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

  /** Models that do not reason refuse to be asked for their reasoning. */
  @Override
  public boolean adapt(ObjectNode request, String refusal) {
    return refusal.matches("(?is).*(encrypted.content|\\binclude\\b).*")
        && request.remove("include") != null;
  }

  /**
   * Returns no items for a reply that was cut short, whose calls are not made, or whose items lack
   * its text. OpenAI also refuses reasoning that nothing follows.
   */
  @Override
  public JsonNode toReturn(Reply reply) {
    List<String> types =
        reply.items.valueStream().map(item -> Json.text(item, "type", "")).toList();
    boolean whole =
        TurnEnded.END_TURN.equals(reply.stopReason)
            && (reply.text.isEmpty() ? !reply.calls.isEmpty() : types.contains("message"));
    return whole ? reply.items : Json.array();
  }

  @Override
  public @Nullable JsonNode read(JsonNode event, Reply reply) {
    JsonNode item = event.path("item");
    reply.inputTokens = event.at("/response/usage/input_tokens").longValue(reply.inputTokens);
    switch (Json.text(event, "type", "")) {
      case "response.output_text.delta", "response.refusal.delta" ->
          reply.say(Json.text(event, "delta", ""));
      case "response.reasoning_summary_text.delta", "response.reasoning_text.delta" ->
          reply.think(Json.text(event, "delta", ""));
      case "response.output_item.done" -> {
        if ("function_call".equals(Json.text(item, "type"))) {
          ModelContext.ToolCall call =
              new ModelContext.ToolCall(
                  Json.text(item, "call_id", "call_" + Ids.next()),
                  Json.text(item, "name", ""),
                  Json.text(item, "arguments", ""),
                  null);
          reply.calls.add(call);
          item.asObject().put("call_id", call.id()).put("arguments", call.wellFormed().arguments());
        }
        if (item.isObject()) {
          reply.items.add(item);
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
      default -> {
        return Json.member(event, "error");
      }
    }
    return null;
  }
}
