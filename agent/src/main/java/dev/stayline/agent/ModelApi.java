package dev.stayline.agent;

import dev.stayline.protocol.json.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** How one of OpenAI's APIs writes a request, and streams its reply. */
sealed interface ModelApi permits ChatApi, ResponsesApi {
  /** A reply as it arrives. */
  final class Reply {
    final StringBuilder text = new StringBuilder();
    final List<ModelContext.ToolCall> calls = new ArrayList<>();

    /** The place among the calls of the latest that the stream gave each of its own numbers. */
    final Map<Integer, Integer> callAt = new HashMap<>();

    /** The members that a chat's message has besides its text and calls. */
    final ObjectNode extras = Json.object();

    /** The output items of a response, in order. */
    final ArrayNode items = Json.array();

    long inputTokens;
    boolean fromOllama;

    private final BiConsumer<String, String> onText;

    /** An ACP stop reason, once the reply is whole. */
    @Nullable String stopReason;

    /** {@code onText} takes the kind of an ACP update, and its text. */
    Reply(BiConsumer<String, String> onText) {
      this.onText = onText;
    }

    void say(String more) {
      if (!more.isEmpty()) {
        text.append(more);
        onText.accept("agent_message_chunk", more);
      }
    }

    void think(String more) {
      if (!more.isEmpty()) {
        onText.accept("agent_thought_chunk", more);
      }
    }
  }

  String path();

  ObjectNode request(ModelContext context, ModelContext.Model model, List<ObjectNode> tools);

  /** Returns what must go back to the provider with this reply in later requests. */
  JsonNode toReturn(Reply reply);

  /** Takes a request's refusal, and says whether it has changed the request so as to avoid that. */
  default boolean adapt(ObjectNode request, String refusal) {
    return false;
  }

  /** Takes one event. Returns the error that it reports, if any. */
  @Nullable JsonNode read(JsonNode event, Reply reply);
}
