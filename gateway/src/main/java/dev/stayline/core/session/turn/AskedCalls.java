package dev.stayline.core.session.turn;

import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.acp.ToolUse;
import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.json.Json;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * Finds all that the agent has said of the tool call which a permission request is about. It reads
 * the journal only when a request comes, so streaming pays nothing, and between requests it
 * remembers only where each call began.
 */
final class AskedCalls {
  private static final int MAX_EVIDENCE_CHARS = 8 << 20;

  /**
   * A call that waits for permission.
   *
   * @param updates what each of its updates named, oldest first
   * @param whole false if there was too much to keep, in which case no rule may allow it
   */
  record Asked(ToolUse use, List<JsonNode> updates, boolean whole) {}

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private @Nullable Conversation outline;
  private long nextSeq;

  AskedCalls(SessionCheckpoint checkpoint, Ledger ledger) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
  }

  /** Reads a request that is about to be the next event. */
  Asked read(JsonNode params) {
    Conversation known = catchUp();
    long seq = ledger.lastSeq() + 1;
    JsonNode asked = Content.toolCallOf(params);
    Evidence evidence =
        new Evidence(
            Json.text(asked, "toolCallId", ""),
            params.path("sessionId"),
            known.askedAbout(seq, params).seq());
    ledger.readFrom(evidence.firstSeq, evidence::take);
    evidence.add(asked);
    List<JsonNode> updates = List.copyOf(evidence.updates);
    return new Asked(
        ToolUse.of(params, evidence.fold.askedAbout(seq, params), updates),
        updates,
        evidence.whole && !known.forgotOpenCall());
  }

  /** Reads a request that says all of its call itself. */
  static Asked alone(JsonNode params) {
    List<JsonNode> updates = List.of(ToolUse.namedIn(Content.toolCallOf(params)));
    ToolCall call = new Conversation(Evidence.KEPT).askedAbout(0, params);
    return new Asked(ToolUse.of(params, call, updates), updates, true);
  }

  private Conversation catchUp() {
    if (outline == null || checkpoint.turn == null || nextSeq < checkpoint.turn.seq) {
      long start = startOfLastTurn();
      if (outline == null || nextSeq < start) {
        outline = new Conversation(Conversation.Keep.only());
        nextSeq = start;
      }
    }
    Conversation known = outline;
    ledger.readFrom(
        nextSeq,
        event -> {
          if (!event.type().equals(EventTypes.AGENT_UPDATE)
              || event.data().text("toolCallId") != null) {
            known.add(event);
          }
          nextSeq = event.seq() + 1;
        });
    return known;
  }

  /** A subagent or a background command may ask after the turn in which it began has ended. */
  private long startOfLastTurn() {
    long otherwise = checkpoint.turn == null ? 1 : checkpoint.turn.seq;
    return checkpoint.lastTurnId == null
        ? otherwise
        : ledger.submission(checkpoint.lastTurnId).orElse(otherwise);
  }

  /** One call's updates. Its fold never hears of ACP v2, so that no null hides a command. */
  private static final class Evidence {
    static final Conversation.Keep KEPT = Conversation.Keep.only("kind", "title", "rawInput");

    final Conversation fold = new Conversation(KEPT);
    final SequencedSet<JsonNode> updates = new LinkedHashSet<>();
    final String id;
    final JsonNode asker;
    final long firstSeq;
    boolean whole = true;
    private long chars;

    Evidence(String id, JsonNode asker, long firstSeq) {
      this.id = id;
      this.asker = asker;
      this.firstSeq = firstSeq;
    }

    void take(Event event) {
      JsonNode update =
          switch (event.type()) {
            case EventTypes.AGENT_UPDATE ->
                id.equals(event.data().text("toolCallId"))
                    ? event.data().tree()
                    : MissingNode.getInstance();
            case "agent.notification" -> event.data().tree().at("/params/update");
            case "request.opened" -> callOfSameAsker(event.data().tree().path("params"));
            default -> MissingNode.getInstance();
          };
      if (id.equals(Json.text(update, "toolCallId")) && isOfThisCall(fold.add(event))) {
        add(update);
      }
    }

    /** A subagent's request would otherwise replace the command of a call with the same id. */
    private JsonNode callOfSameAsker(JsonNode params) {
      return params.path("sessionId").equals(asker)
          ? Content.toolCallOf(params)
          : MissingNode.getInstance();
    }

    /** Another agent of the session may have a call with the same id. */
    private boolean isOfThisCall(Change change) {
      return switch (change) {
        case Change.Called(ToolCall call, _, _) -> call.seq() == firstSeq;
        case Change.Asked(_, ToolCall call) -> call.seq() == firstSeq;
        case Change.OfSubagent(_, Change own) -> isOfThisCall(own);
        default -> false;
      };
    }

    void add(JsonNode update) {
      JsonNode named = ToolUse.namedIn(update);
      chars += updates.contains(named) ? 0 : named.toString().length();
      updates.addLast(named);
      while (chars > MAX_EVIDENCE_CHARS && updates.size() > 1) {
        whole = false;
        chars -= updates.removeFirst().toString().length();
      }
    }
  }
}
