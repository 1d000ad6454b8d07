package dev.stayline.protocol.conversation;

import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One tool call as it stands. Its {@link Conversation} changes it as events come. */
public final class ToolCall {
  private static final Set<String> FINAL = Set.of("completed", "failed", "cancelled");

  private final long seq;
  private final Conversation.Keep keep;
  private final ObjectNode fields = Json.object();
  private final Deque<JsonNode> streamed = new ArrayDeque<>();
  private long streamedSize;
  private boolean cut;
  private boolean finished;
  private String kind = "";

  /** Whether an update has told of it. Until then only a request has. */
  boolean announced;

  /** It was refused, or its turn is over. Some agents never give such a call a final status. */
  boolean abandoned;

  ToolCall(long seq, Conversation.Keep keep) {
    this.seq = seq;
    this.keep = keep;
  }

  /** Returns the number of its first event. */
  public long seq() {
    return seq;
  }

  public boolean isFinished() {
    return finished;
  }

  /** Returns one of ACP's fields, or the missing node. Streamed content is not among them. */
  public JsonNode field(String name) {
    return fields.path(name);
  }

  public String text(String name, String fallback) {
    return Json.text(fields, name, fallback);
  }

  /** Returns the pieces of content that have been added since the content was last replaced. */
  public List<JsonNode> streamed() {
    return List.copyOf(streamed);
  }

  /** Says whether the first of those pieces have been dropped. */
  public boolean isCut() {
    return cut;
  }

  /** Returns all its fields, with the streamed pieces at the end of the content. */
  public ObjectNode toJson() {
    ObjectNode all = Json.object().setAll(fields);
    if (!streamed.isEmpty()) {
      all.putArray("content").addAll(field("content").valueStream().toList()).addAll(streamed);
    }
    return all;
  }

  /** Frees content that a reader has passed on, unless a terminal in it may still print. */
  public void releaseContent() {
    if (field("content").valueStream().noneMatch(item -> item.has("terminalId"))) {
      fields.remove("content");
    }
  }

  /** Some models give every call the same id, so an update can begin another call under it. */
  boolean givesWayTo(JsonNode update) {
    boolean announces = "tool_call".equals(Json.text(update, Update.KIND));
    boolean describes =
        update.hasNonNull("title")
            && Stream.of("kind", "status", "rawInput").anyMatch(update::hasNonNull);
    return (finished || abandoned)
        && (announces || (describes && !FINAL.contains(Json.text(update, "status", ""))));
  }

  /** A request that is merely sent again must not shed the command for which it was refused. */
  boolean givesWayToRequest(JsonNode update) {
    return givesWayTo(update)
        && (update.hasNonNull("rawInput") || !Json.text(update, "kind", kind).equals(kind));
  }

  void merge(JsonNode update, boolean nullClears) {
    kind = Json.text(update, "kind", kind);
    update.forEachEntry((name, value) -> {
      if (value.isNull() && !nullClears) {
        return;
      }
      if (name.equals("status")) {
        finished = FINAL.contains(value.stringValue(""));
      } else if (name.equals("content")) {
        streamed.clear();
        streamedSize = 0;
        cut = false;
      }
      if (value.isNull()) {
        fields.remove(name);
      } else if (!name.equals(Update.KIND) && keep.fields().test(name)) {
        fields.set(name, value);
      }
    });
  }

  void append(JsonNode piece) {
    if (keep.outputSize() == 0 || !piece.isObject()) {
      return;
    }
    streamed.add(piece);
    streamedSize += piece.toString().length();
    while (streamedSize > keep.outputSize() && streamed.size() > 1) {
      cut = true;
      streamedSize -= streamed.removeFirst().toString().length();
    }
  }
}
