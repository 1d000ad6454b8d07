package dev.stayline.core.feed;

import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.RawJson;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Merges the updates of each tool call into one, which stands in the place of the last. */
final class ToolCallFolding {
  private record Folded(long seq, ObjectNode fields) {}

  private ToolCallFolding() {}

  static List<Event> fold(List<Event> events) {
    Map<String, Folded> calls = new HashMap<>();
    NavigableMap<Long, Event> kept = new TreeMap<>();
    for (Event event : events) {
      kept.put(event.seq(), event);
      String id =
          event.type().equals(EventTypes.AGENT_UPDATE) ? event.data().text("toolCallId") : null;
      if (id == null) {
        continue;
      }
      // Some agents number their tool calls afresh in every turn.
      String key = event.submissionId() + " " + id;
      Folded earlier = calls.get(key);
      ObjectNode fields =
          merge(earlier == null ? null : earlier.fields(), Update.of(event.data().tree()));
      if (fields != null) {
        calls.put(key, new Folded(event.seq(), fields));
        if (earlier != null) {
          kept.remove(earlier.seq());
        }
      }
    }
    for (Folded call : calls.values()) {
      kept.computeIfPresent(
          call.seq(),
          (seq, last) ->
              new Event(
                  seq,
                  last.at(),
                  last.type(),
                  last.by(),
                  last.submissionId(),
                  last.extra(),
                  RawJson.of(call.fields())));
    }
    return List.copyOf(kept.values());
  }

  /** Returns the call's fields after an update, or null if the update cannot be merged. */
  private static @Nullable ObjectNode merge(@Nullable ObjectNode earlier, Update update) {
    if (update instanceof Update.ToolCall(_, JsonNode fields)) {
      return earlier == null
          ? fields.asObject()
          : earlier.setAll(fields.asObject().without(Update.KIND));
    }
    if (update instanceof Update.ToolOutput(_, JsonNode content) && earlier != null) {
      (earlier.path("content") instanceof ArrayNode existing
              ? existing
              : earlier.putArray("content"))
          .add(content);
      return earlier;
    }
    return null;
  }
}
