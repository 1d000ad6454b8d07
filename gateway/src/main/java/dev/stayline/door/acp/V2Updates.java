package dev.stayline.door.acp;

import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Rewrites a v1 agent's updates for v2. It goes by shape, so what is v2 already, or unknown, stays
 * as it is.
 */
final class V2Updates {
  private V2Updates() {}

  static JsonNode of(JsonNode update) {
    return switch (Json.text(update, Update.KIND, "")) {
      case "tool_call", "tool_call_update" ->
          toolCall(update.asObject()).put(Update.KIND, "tool_call_update");
      case "plan" -> plan(update.path("entries"));
      case "available_commands_update" ->
          copy(update).set("availableCommands", commands(update.path("availableCommands")));
      // The gateway cannot pass a cancel on to a child session, so it must not seem that it can.
      case "subagent_update" -> copy(update).without("capabilities");
      default -> update;
    };
  }

  private static JsonNode plan(JsonNode entries) {
    ObjectNode update = Translator.update("plan_update");
    ObjectNode plan = update.putObject("plan").put("type", "items").put("planId", "plan");
    entries.forEach(plan.putArray("entries")::add);
    return update;
  }

  static JsonNode ofChild(JsonNode update) {
    ObjectNode child = copy(of(update)).without("capabilities");
    if (Update.of(child) instanceof Update.Message message && message.messageId() == null) {
      child.put("messageId", message.voice().name());
    }
    return child;
  }

  /** In v1 a null leaves a field as it is, and in v2 it would clear it. */
  static ObjectNode withoutNulls(JsonNode v1) {
    return copy(v1).removeNulls();
  }

  static ObjectNode toolCall(ObjectNode given) {
    ObjectNode call = copy(given);

    if (given.path("content") instanceof ArrayNode content) {
      ArrayNode items = call.putArray("content");
      content.forEach(item -> items.add(item.has("newText") ? diff(item) : item));
    }
    return call;
  }

  private static JsonNode diff(JsonNode v1) {
    String path = Json.text(v1, "path", "");
    String before = Json.text(v1, "oldText");
    ObjectNode diff = Json.object().put("type", "diff");
    diff.putArray("changes")
        .addObject()
        .put("operation", before == null ? "add" : "modify")
        .put("path", path);
    GitPatch.between(path, before, Json.text(v1, "newText", ""))
        .ifPresent(patch -> diff.putObject("patch").put("format", "git_patch").put("text", patch));
    return diff;
  }

  static ArrayNode commands(JsonNode given) {
    ArrayNode commands = Json.array();
    for (JsonNode command : given) {
      if (command.deepCopy() instanceof ObjectNode typed) {
        commands.add(typed.put("type", Json.text(typed, "type", "command")));
        if (typed.path("input") instanceof ObjectNode input) {
          input.put("type", Json.text(input, "type", "text"));
        }
      }
    }
    return commands;
  }

  /**
   * Returns the update that empties the thing that an update is about, if that thing can come in
   * chunks.
   */
  static Optional<ObjectNode> emptied(JsonNode update) {
    String kind = Json.text(update, Update.KIND, "");
    return Optional.ofNullable(
        switch (kind.replaceFirst("_chunk$", "")) {
          case "user_message", "agent_message", "agent_thought", "session_message" ->
              about(kind.replaceFirst("_chunk$", ""), "messageId", update)
                  .set("content", Json.array());
          case "tool_call_update", "tool_call_content" ->
              about("tool_call_update", "toolCallId", update).set("content", Json.array());
          case "terminal_update", "terminal_output" ->
              about("terminal_update", "terminalId", update)
                  .set("output", Json.object().put("data", ""));
          case "compaction_update", "compaction_summary" ->
              about("compaction_update", "compactionId", update).set("summary", Json.array());
          default -> null;
        });
  }

  private static ObjectNode about(String kind, String idName, JsonNode update) {
    return Translator.update(kind).put(idName, Json.text(update, idName, ""));
  }

  private static ObjectNode copy(JsonNode object) {
    return Json.object().setAll(object.asObject());
  }
}
