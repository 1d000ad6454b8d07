package dev.stayline.agent;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.wire.ProviderReplies;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** OpenAI's chat completions, which Ollama and llama.cpp speak too. */
final class ChatApi implements ModelApi {
  /** What a message has by the API itself, or only while it streams. All else is returned. */
  private static final Set<String> OF_MESSAGE =
      Set.of(
          "role",
          "content",
          "refusal",
          "tool_calls",
          "function_call",
          "annotations",
          "index",
          "channel",
          "token_id");

  private static final Set<String> OF_CALL = Set.of("index", "id", "type", "function");
  private static final String REASONING = "reasoning_content";

  /** Servers have many words for a reply that ended well. */
  private static final Pattern ENDED_WELL =
      Pattern.compile("stop.*|eos.*|end.*|complete.*|tool_(calls?|use)|function_call");

  @Override
  public String path() {
    return "/chat/completions";
  }

  @Override
  public ObjectNode request(
      ModelContext context, ModelContext.Model model, List<ObjectNode> tools) {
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
    context.conversation().forEach(entry -> messages.add(messageOf(entry, model)));
    // DeepSeek wants this member in every reply, also in one that a cancel left without it.
    if (messages.valueStream().anyMatch(message -> message.has(REASONING))) {
      messages
          .valueStream()
          .filter(
              message -> "assistant".equals(Json.text(message, "role")) && !message.has(REASONING))
          .forEach(message -> message.asObject().put(REASONING, ""));
    }
    return request;
  }

  private static ObjectNode messageOf(ModelContext.Entry entry, ModelContext.Model model) {
    ObjectNode message = Json.object().put("content", entry.text());
    if (entry.kind() == ModelContext.Kind.RESULT) {
      return message.put("role", "tool").put("tool_call_id", entry.callId());
    }
    message.put("role", entry.kind().name().toLowerCase(Locale.ROOT));
    // Another provider may refuse members that it does not know.
    ModelContext.Source source = entry.source();
    boolean sameProvider = source != null && source.model().provider().equals(model.provider());
    if (source != null && sameProvider && source.sent() instanceof ObjectNode extras) {
      message.setAll(extras);
      if (!source.model().equals(model)) {
        message.remove("reasoning_details"); // OpenRouter's are signed for one model.
      }
    }
    for (ModelContext.ToolCall call : entry.calls()) {
      ObjectNode made =
          message
              .withArrayProperty("tool_calls")
              .addObject()
              .put("id", call.id())
              .put("type", "function");
      made.putObject("function").put("name", call.name()).put("arguments", call.arguments());
      if (sameProvider && call.extras() != null) {
        made.setAll(call.extras());
      }
    }
    return message;
  }

  @Override
  public JsonNode toReturn(Reply reply) {
    return reply.extras;
  }

  @Override
  public @Nullable JsonNode read(JsonNode event, Reply reply) {
    JsonNode choice = event.at("/choices/0");
    JsonNode delta = choice.path("delta");
    reply.think(Json.text(delta, REASONING, Json.text(delta, "reasoning", "")));
    reply.say(Json.text(delta, "content", "") + Json.text(delta, "refusal", ""));
    delta.path("tool_calls").forEach(part -> addToCalls(part, reply));
    Deltas.add(reply.extras, delta, OF_MESSAGE);
    reply.inputTokens = event.at("/usage/prompt_tokens").longValue(reply.inputTokens);
    reply.fromOllama |= ProviderReplies.isFromOllama(event);
    for (JsonNode place : List.of(event, choice, event.path(0))) {
      if (place.hasNonNull("error")) {
        return place.path("error");
      }
    }
    String finish = Json.text(choice, "finish_reason", "").toLowerCase(Locale.ROOT);
    if (finish.matches(".*length|max_.*tokens")) {
      reply.stopReason = "max_tokens";
    } else if (finish.matches("content_filter.*|safety|refusal")) {
      reply.stopReason = "refusal";
    } else if (ENDED_WELL.matcher(finish).matches()) {
      reply.stopReason = TurnEnded.END_TURN;
    } else if (!finish.isEmpty()) {
      return Json.tree(
          "the provider ended the reply with the reason '%s'"
              .formatted(Json.text(choice, "native_finish_reason", finish)));
    }
    return null;
  }

  /**
   * Some servers give every call the index 0, and some give none, so a new id always starts a new
   * call.
   */
  private static void addToCalls(JsonNode part, Reply reply) {
    int index = part.path("index").intValue(0);
    String id = Json.text(part, "id", "");
    Integer place = reply.callAt.get(index);
    if (place == null || (!id.isEmpty() && !id.equals(reply.calls.get(place).id()))) {
      place = reply.calls.size();
      reply.callAt.put(index, place);
      reply.calls.add(
          new ModelContext.ToolCall(
              id.isEmpty() ? "call_" + Ids.next() : id,
              Json.text(part.path("function"), "name", ""),
              "",
              Json.object()));
    }
    ModelContext.ToolCall begun = reply.calls.get(place);
    Deltas.add(requireNonNull(begun.extras()), part, OF_CALL);
    String arguments = begun.arguments() + Json.text(part.path("function"), "arguments", "");
    reply.calls.set(
        place, new ModelContext.ToolCall(begun.id(), begun.name(), arguments, begun.extras()));
  }
}
