package dev.stayline.core.feed;

import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.conversation.Terminal;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/**
 * Merges the updates of each tool call into one, which stands in the place of the last. Updates are
 * not merged across a request about the call, so that it still comes after what it asks about.
 */
final class ToolCallFolding {
  private record Folded(Event last, String kind) {}

  private final Conversation conversation =
      new Conversation(new Conversation.Keep(Integer.MAX_VALUE, Integer.MAX_VALUE, _ -> true));
  private final NavigableMap<Long, Event> kept = new TreeMap<>();
  private final Map<ToolCall, Folded> open = new HashMap<>();
  private final Set<String> ids = new HashSet<>();

  private ToolCallFolding() {}

  static List<Event> fold(List<Event> events) {
    ToolCallFolding folding = new ToolCallFolding();
    events.forEach(folding::add);
    List.copyOf(folding.open.keySet()).forEach(folding::close);
    return List.copyOf(folding.kept.values());
  }

  private void add(Event event) {
    switch (conversation.add(event)) {
      // Merged, it would replace the output that came before these events.
      case Change.Called(ToolCall call, JsonNode update, _)
          when Update.of(update) instanceof Update.ToolOutput(String id, _)
              && !open.containsKey(call) ->
          ids.add(id);
      // A terminal's output adds up, and has to come after the call that shows it.
      case Change.Called(ToolCall call, JsonNode update, _)
          when !update.has("toolCallId") || Terminal.isCarriedBy(update) ->
          close(call);
      case Change.Called(ToolCall call, JsonNode update, boolean first) -> {
        // Only a tool_call tells a reader that a finished call is not the one that had its id.
        boolean announces =
            first
                && (!ids.add(Json.text(update, "toolCallId", ""))
                    || "tool_call".equals(Json.text(update, Update.KIND)));
        Folded now = new Folded(event, announces ? "tool_call" : "tool_call_update");
        open.merge(call, now, (earlier, _) -> new Folded(event, earlier.kind()));
        return;
      }
      case Change.Asked(_, ToolCall call) -> close(call);
      default -> {}
    }
    kept.put(event.seq(), event);
  }

  private void close(ToolCall call) {
    if (open.remove(call) instanceof Folded(Event last, String kind)) {
      RawJson data =
          RawJson.of(
              Json.object()
                  .put(Update.KIND, kind)
                  .put("toolCallId", last.data().text("toolCallId"))
                  .setAll(call.toJson()));
      kept.put(
          last.seq(),
          new Event(
              last.seq(),
              last.at(),
              last.type(),
              last.by(),
              last.submissionId(),
              last.extra(),
              data));
    }
  }
}
