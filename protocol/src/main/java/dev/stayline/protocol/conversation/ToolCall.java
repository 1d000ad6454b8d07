package dev.stayline.protocol.conversation;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** One tool call as it stands. Its {@link Conversation} changes it as events come. */
public final class ToolCall {
  private static final Set<String> FINAL = Set.of("completed", "failed", "cancelled");

  private final long seq;
  private final Conversation.Keep keep;
  private final ObjectNode fields = Json.object();
  private final List<JsonNode> firstPieces = new ArrayList<>();
  private final Deque<JsonNode> lastPieces = new ArrayDeque<>();
  private long firstSize;
  private long lastSize;
  private JsonNode argumentsInContent = MissingNode.getInstance();
  private @Nullable ExitStatus exitInRawOutput;
  private boolean cut;
  private boolean finished;
  private String kind = "";

  /** Whether an update has told of it. Until then only a request has. */
  boolean announced;

  /** It was refused, or its turn is over. Some agents never give such a call a final status. */
  boolean abandoned;

  /** The terminals that its content has named, up to a few. */
  final SequencedSet<Terminal> terminals = new LinkedHashSet<>();

  /** The title of the call whose subagent made this one. Only ACP v1 tells of subagents so. */
  @Nullable String madeUnder;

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

  public Optional<String> madeUnder() {
    return Optional.ofNullable(madeUnder);
  }

  public List<Terminal> terminals() {
    return List.copyOf(terminals);
  }

  public boolean isCommand() {
    return kind.equals("execute") || !terminals.isEmpty();
  }

  /**
   * Returns its arguments. Some agents give them only as JSON text, in content that they replace.
   */
  public JsonNode input() {
    JsonNode given = field("rawInput");
    return given.isString() || !given.isEmpty() || argumentsInContent.isEmpty()
        ? given
        : argumentsInContent;
  }

  /** Returns how its command ended, once the agent has said that. */
  public Optional<ExitStatus> exit() {
    Optional<ExitStatus> ofTerminal =
        terminals.isEmpty() ? Optional.empty() : terminals.getLast().exit();
    return ofTerminal
        .filter(exit -> exit.words().isPresent())
        .or(() -> Optional.ofNullable(exitInRawOutput))
        .or(() -> ofTerminal);
  }

  /** Returns the texts of its content, without streamed pieces and terminals. */
  public String contentText() {
    return field("content")
        .valueStream()
        .map(Output::textOf)
        .filter(text -> !text.isEmpty() && !text.equals(Json.text(input(), "description")))
        .collect(joining("\n"));
  }

  /** Returns all that it has printed, wherever the agent has put that. */
  public String output() {
    String output =
        Stream.of(
                contentText(),
                streamed().stream().map(Output::textOf).collect(joining()),
                terminals.stream().map(Terminal::text).collect(joining()))
            .filter(text -> !text.isEmpty())
            .collect(joining("\n"));
    return output.isEmpty() ? Output.inRawOutput(field("rawOutput")) : output;
  }

  /**
   * Returns the pieces of content that have been added since the content was last replaced. Of too
   * many it returns the first and the last, with one between them that says so.
   */
  public List<JsonNode> streamed() {
    List<JsonNode> pieces = new ArrayList<>(firstPieces);
    if (cut) {
      JsonNode gap = Content.text("\n" + Output.GAP + "\n");
      pieces.add(Json.object().put("type", "content").set("content", gap));
    }
    pieces.addAll(lastPieces);
    return pieces;
  }

  /** Returns all its fields, with the streamed pieces at the end of the content. */
  public ObjectNode toJson() {
    ObjectNode all = Json.object().setAll(fields);
    if (firstSize + lastSize > 0) {
      all.putArray("content").addAll(field("content").valueStream().toList()).addAll(streamed());
    }
    return all;
  }

  /** Frees output that a reader has passed on, unless a terminal in it may still print. */
  public void releaseContent() {
    if (field("content").valueStream().noneMatch(item -> item.has("terminalId"))) {
      fields.remove("content");
    }
    fields.remove("rawOutput");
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
        firstPieces.clear();
        lastPieces.clear();
        firstSize = 0;
        lastSize = 0;
        cut = false;
      } else if (name.equals("_meta") && Terminal.isCarriedBy(update)) {
        return;
      }
      if (value.isNull()) {
        fields.remove(name);
      } else if (!name.equals(Update.KIND) && keep.fields().test(name)) {
        fields.set(name, value);
      }
    });
    if (update.has("rawOutput") && isCommand()) {
      boolean failed = "failed".equals(Json.text(update, "status"));
      exitInRawOutput = ExitStatus.inRawOutput(update.path("rawOutput"), failed).orElse(null);
    }
    if (!finished && keep.fields().test("content") && field("rawInput").isEmpty()) {
      update.path("content").forEach(item -> noteArguments(Output.textOf(item).strip()));
    }
  }

  private void noteArguments(String text) {
    try {
      if (text.startsWith("{") && text.endsWith("}")) {
        argumentsInContent = Json.INBOUND.readTree(text);
      }
    } catch (JacksonException notArguments) {
      // It is prose, or the rest of the arguments is still to come.
    }
  }

  void append(JsonNode piece) {
    if (keep.outputSize() == 0 || !piece.isObject()) {
      return;
    }
    int size = piece.toString().length();
    if (lastPieces.isEmpty()
        && (firstPieces.isEmpty() || firstSize + size <= keep.outputSize() / 2)) {
      firstPieces.add(piece);
      firstSize += size;
      return;
    }
    lastPieces.add(piece);
    lastSize += size;
    while (lastSize > keep.outputSize() / 2 && lastPieces.size() > 1) {
      cut = true;
      lastSize -= lastPieces.removeFirst().toString().length();
    }
  }
}
