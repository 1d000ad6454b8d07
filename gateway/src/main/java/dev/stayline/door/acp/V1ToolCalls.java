package dev.stayline.door.acp;

import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Rewrites a v2 agent's tool calls for one v1 client. v1 can only replace a call's content, so
 * streamed pieces and terminals' output are sent again as they grow.
 */
final class V1ToolCalls {
  /** How much of a terminal's or a tool's streamed output is kept, from its start and its end. */
  private static final int KEPT = 32 * 1024;

  static final Conversation.Keep KEEP = new Conversation.Keep(128, KEPT, "content"::equals);

  /** How much of a call's output has come, and how much of that the client lacks. */
  private static final class Progress {
    String id = "";
    long streamed;
    long unsent;
  }

  private final Conversation conversation;
  private final Map<ToolCall, Progress> calls = new WeakHashMap<>();

  V1ToolCalls(Conversation conversation) {
    this.conversation = conversation;
  }

  List<JsonNode> changed(Change.Called change) {
    ToolCall call = change.call();
    JsonNode update = change.update();
    Progress progress = calls.computeIfAbsent(call, _ -> new Progress());
    progress.id = Json.text(update, "toolCallId", progress.id);
    String kind = Json.text(update, Update.KIND, "");
    if (kind.equals("tool_call") || kind.equals("tool_call_update")) {
      boolean withContent = update.has("content") || progress.unsent > 0;
      ObjectNode fields =
          withContent ? withContent(call, progress, fields(update)) : fields(update);
      if (call.isFinished()) {
        call.releaseContent();
      }
      return List.of(named(fields, change.first()));
    }
    int added =
        update.has("content")
            ? update.path("content").toString().length()
            : Json.text(update.has("output") ? update.path("output") : update, "data", "").length();
    progress.streamed += added;
    progress.unsent += added;
    // Waiting until an eighth is new keeps a flood of small pieces from being multiplied.
    boolean due =
        progress.unsent > Math.min(progress.streamed, KEPT) / 8
            || (progress.unsent > 0 && (update.has("output") || update.has("exitStatus")));
    return due ? List.of(resend(call, progress, change.first())) : List.of();
  }

  /** Returns the output that was still being held back. */
  List<JsonNode> unsent() {
    List<JsonNode> updates = new ArrayList<>();
    for (ToolCall call : conversation.calls()) {
      Progress progress = calls.get(call);
      if (progress != null && progress.unsent > 0) {
        updates.add(resend(call, progress, false));
      }
    }
    return updates;
  }

  private JsonNode resend(ToolCall call, Progress progress, boolean first) {
    return named(withContent(call, progress, Json.object().put("toolCallId", progress.id)), first);
  }

  private ObjectNode withContent(ToolCall call, Progress progress, ObjectNode fields) {
    progress.unsent = 0;
    List<JsonNode> items = new ArrayList<>(call.field("content").valueStream().toList());
    items.addAll(call.streamed());
    return fields.set("content", content(items.stream(), conversation::outputOf));
  }

  /** v2 has only upserts, and v1 wants a {@code tool_call} with a title first. */
  private static JsonNode named(ObjectNode fields, boolean first) {
    return first
        ? fields
            .put(Update.KIND, "tool_call")
            .put("title", Json.text(fields, "title", Json.text(fields, "name", "Tool call")))
        : fields.put(Update.KIND, "tool_call_update");
  }

  /** Returns a call's fields as v1 has them, without any terminal's output. */
  static ObjectNode fields(JsonNode given) {
    ObjectNode call = Json.object().setAll(given.asObject()).removeNulls().without("capabilities");
    if (call.has("kind")) {
      call.put(
          "kind",
          V1Translator.oneOf(
              call,
              "kind",
              "other",
              "read",
              "edit",
              "delete",
              "move",
              "search",
              "execute",
              "think",
              "fetch",
              "switch_mode"));
    }
    if (call.has("status")) {
      call.put(
          "status",
          "cancelled".equals(Json.text(call, "status"))
              ? "failed"
              : V1Translator.oneOf(
                  call, "status", "in_progress", "pending", "completed", "failed"));
    }
    return call.has("content")
        ? call.set("content", content(call.path("content").valueStream(), _ -> ""))
        : call;
  }

  private static ArrayNode content(Stream<JsonNode> items, Function<JsonNode, String> outputOf) {
    ArrayNode content = Json.array();
    items.forEach(item -> {
      switch (Json.text(item, "type", "")) {
        case "content" -> content.add(wrap(V1Translator.block(item.path("content"))));
        case "diff" ->
            content.add(item.has("changes") ? fenced("diff", Content.patchOf(item)) : item);
        case "terminal" -> {
          String output = outputOf.apply(item).replaceAll("\u001b\\[[0-?]*[ -/]*[@-~]|\r", "");
          if (!output.isEmpty()) {
            content.add(fenced("console", output));
          }
        }
        default -> {}
      }
    });
    return content;
  }

  private static JsonNode fenced(String language, String text) {
    return wrap(Content.text(Content.fenced(language, text.stripTrailing())));
  }

  private static JsonNode wrap(JsonNode block) {
    return Json.object().put("type", "content").set("content", block);
  }
}
