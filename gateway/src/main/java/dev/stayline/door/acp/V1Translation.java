package dev.stayline.door.acp;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Rewrites what a v2 agent says for one v1 client. It goes by shape, so what a v1 agent says, and
 * any kind or field that is unknown, passes through unchanged.
 */
final class V1Translation {
  private static final int REMEMBERED_TOOL_CALLS = 1024;

  /** Kinds that v1 lacks, and whose meaning reaches the client another way or not at all. */
  private static final Set<String> DROPPED =
      Set.of(
          "state_update",
          "replay_complete",
          "terminal_update",
          "terminal_output_chunk",
          "config_option_update",
          "current_mode_update");

  private static final Set<String> REWRITTEN =
      Set.of(
          "user_message",
          "user_message_chunk",
          "agent_message",
          "agent_thought",
          "tool_call",
          "tool_call_update",
          "tool_call_content_chunk",
          "plan_update",
          "plan_removed");

  /** The tool calls that this client has been told of, oldest first. */
  private final SequencedSet<String> announced = new LinkedHashSet<>();

  static boolean concerns(@Nullable String kind) {
    return kind != null && (DROPPED.contains(kind) || REWRITTEN.contains(kind));
  }

  /** Returns the v1 updates that stand for one of the agent's. */
  List<JsonNode> translate(JsonNode update, boolean inTurn) {
    return switch (Update.of(update)) {
      // The gateway sends the user's message itself, whether or not the agent echoes it.
      case Update.Message message when message.voice() == Update.Voice.USER && inTurn -> List.of();
      case Update.Message message when message.whole() ->
          message.content().stream()
              .<JsonNode>map(block ->
                  update
                      .deepCopy()
                      .asObject()
                      .put(Update.KIND, Json.text(update, Update.KIND, "") + "_chunk")
                      .set("content", block))
              .toList();
      case Update.Message _ -> List.of(update);
      case Update.ToolCall call -> List.of(announce(call.toolCallId(), toolCall(call.fields())));
      // v1 can only replace a tool call's content, so it shows the latest piece.
      case Update.ToolOutput output ->
          List.of(
              announce(
                  output.toolCallId(),
                  toolCall(
                      of("tool_call_update")
                          .put("toolCallId", output.toolCallId())
                          .set("content", Json.array().add(output.content())))));
      case Update.Plan plan ->
          List.of(
              update.has("entries")
                  ? update
                  : of("plan").set("entries", Json.array().addAll(plan.entries())));
      case Update.Other other when other.kind().equals("plan_removed") ->
          List.of(of("plan").set("entries", Json.array()));
      case Update.Other other -> concerns(other.kind()) ? List.of() : List.of(update);
    };
  }

  static ObjectNode of(String kind) {
    return Json.object().put(Update.KIND, kind);
  }

  /** v2 has only upserts, and v1 wants a {@code tool_call} with a title first. */
  private ObjectNode announce(String id, ObjectNode call) {
    if (announced.add(id)) {
      call.put(Update.KIND, "tool_call")
          .put("title", Json.text(call, "title", Json.text(call, "name", "Tool call")));
    }
    if (announced.size() > REMEMBERED_TOOL_CALLS) {
      announced.removeFirst();
    }
    return call;
  }

  private static ObjectNode toolCall(JsonNode fields) {
    ObjectNode call = fields.deepCopy().asObject();
    switch (Json.text(call, "status", "")) {
      case "cancelled" -> call.put("status", "failed");
      case "paused" -> call.put("status", "in_progress");
      default -> {}
    }
    if (call.path("content") instanceof ArrayNode content) {
      call.set(
          "content",
          Json.array().addAll(content.valueStream().map(V1Translation::toolContent).toList()));
    }
    return call;
  }

  /** A v2 diff is a patch, from which v1's whole old and new texts cannot be had. */
  private static JsonNode toolContent(JsonNode item) {
    if (!item.has("changes")) {
      return item;
    }
    String changes =
        item.path("changes")
            .valueStream()
            .map(change -> Json.text(change, "operation", "") + " " + Json.text(change, "path", ""))
            .collect(joining("\n"));
    String patch = Json.text(item.path("patch"), "text", changes).stripTrailing();
    String fence = "```";
    while (patch.contains(fence)) {
      fence += fence;
    }
    return Json.object()
        .put("type", "content")
        .set("content", Content.text(fence + "diff\n" + patch + "\n" + fence));
  }

  static ObjectNode requestParams(RequestOpened request, String sessionId) {
    ObjectNode params =
        request.params().isObject() ? request.params().deepCopy().asObject() : Json.object();
    params.put("sessionId", sessionId);
    if (request.kind() == RequestOpened.Kind.ELICITATION) {
      return params.without("requestId");
    }
    if (params.has("toolCall")) {
      return params;
    }
    JsonNode subject = params.path("subject");
    ObjectNode call =
        subject.path("toolCall").isObject()
            ? toolCall(subject.path("toolCall"))
            : Json.object()
                .put("toolCallId", Json.text(subject, "toolCallId", request.requestId()));
    if (subject.has("command")) {
      call.put("kind", "execute").set("rawInput", subject);
    }
    call.put("title", Json.text(call, "title", request.title()));
    return params.set("toolCall", call).without(List.of("subject", "title", "description"));
  }
}
