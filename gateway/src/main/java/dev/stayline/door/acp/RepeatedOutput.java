package dev.stayline.door.acp;

import dev.stayline.protocol.conversation.Terminal;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Some tools send all their output so far in each update. Of such updates that follow one another,
 * a client that is catching up needs only their sum.
 */
final class RepeatedOutput {
  private static final int MAX_CALLS = 16;

  /** An update, and the last event that it stands for. */
  record Held(ObjectNode update, long seq) {}

  /** By call, in the order of their last events. */
  private final SequencedMap<String, Held> held = new LinkedHashMap<>();

  /** Says whether it has taken the update. If not, {@link #release} comes before sending that. */
  boolean hold(JsonNode update, long seq) {
    String call = Json.text(update, "toolCallId");
    if (call == null
        || !"tool_call_update".equals(Json.text(update, Update.KIND))
        || !update.hasNonNull("content")
        // A null means "unchanged" in v1 and "cleared" in v2, and a terminal's output adds up.
        || update.valueStream().anyMatch(JsonNode::isNull)
        || Terminal.isCarriedBy(update)) {
      return false;
    }
    Held earlier = held.get(call);
    if (earlier == null ? held.size() == MAX_CALLS : !mayJoin(earlier, update)) {
      return false;
    }
    ObjectNode sum = earlier == null ? Json.object() : earlier.update();
    held.putLast(call, new Held(sum.setAll(update.asObject()), seq));
    return true;
  }

  /**
   * After a call's end, its id may be another's. And no field may move behind another call's
   * update, after which a client could resume.
   */
  private boolean mayJoin(Held earlier, JsonNode update) {
    return Set.of("pending", "in_progress")
            .contains(Json.text(earlier.update(), "status", "pending"))
        && (earlier.equals(held.lastEntry().getValue())
            || update.propertyNames().containsAll(earlier.update().propertyNames()));
  }

  List<Held> release() {
    List<Held> all = List.copyOf(held.values());
    held.clear();
    return all;
  }
}
