package dev.stayline.protocol.conversation;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.AgentExited;
import dev.stayline.protocol.event.EventData.AgentNotification;
import dev.stayline.protocol.event.EventData.AgentReady;
import dev.stayline.protocol.event.EventData.AgentUpdate;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Folds a run of one session's events, in ACP v1 or v2, and says what each one changes. It holds
 * only a bounded amount of what later events may refer to, and no message's text. One thread uses
 * it at a time. The web app has the same rules, and both pass {@code testkit/conversations}.
 */
public final class Conversation {
  /**
   * What a reader needs remembered.
   *
   * @param recent how many tool calls, and as many messages, terminals and subagents
   * @param outputSize how much of each one's streamed output: half from its start, half from its
   *     end
   * @param fields which fields of a tool call
   */
  public record Keep(int recent, int outputSize, Predicate<String> fields) {
    public static Keep only(String... fields) {
      return new Keep(1024, 0, Set.of(fields)::contains);
    }
  }

  /** The owner of all that is not a subagent's. */
  private static final String MAIN = "";

  private static final int TERMINALS_OF_A_CALL = 16;

  private record Key(String owner, String id) {
    Key {
      owner = shortened(owner);
      id = shortened(id);
    }

    private static String shortened(String id) {
      return id.length() <= 256 ? id : id.substring(0, 256) + id.hashCode();
    }
  }

  /** Enough to recognise the start of a message's text without keeping it. */
  private record Message(long seq, Update.Voice voice, long length, long hash) {
    Message and(String more) {
      long sum = hash;
      for (int i = 0; i < more.length(); i++) {
        sum = (sum ^ more.charAt(i)) * 0x100000001b3L;
      }
      return new Message(seq, voice, length + more.length(), sum);
    }

    Message emptied() {
      return new Message(seq, voice, 0, 0);
    }

    boolean begins(String text) {
      return text.length() >= length && equals(emptied().and(text.substring(0, (int) length)));
    }
  }

  private final Keep keep;
  private final SequencedMap<Key, Message> messages = byLastUse();
  private final SequencedMap<Key, ToolCall> calls = byLastUse();
  private final SequencedMap<Key, Terminal> terminals = byLastUse();
  private final SequencedMap<Key, ToolCall> openRequests = byLastUse();

  private final SequencedMap<Key, Subagent> subagents = byLastUse();

  /** What the main agent last listed as going on in the background. */
  private JsonNode background = MissingNode.getInstance();

  /** For each owner, the message without an id that its next such chunk continues. */
  private final SequencedMap<Key, Message> unnamed = byLastUse();

  /** In v1 a null leaves a field as it is, and in v2 it clears it. */
  private boolean nullClears;

  private boolean forgotOpenCall;

  public Conversation(Keep keep) {
    this.keep = keep;
  }

  private static <V> SequencedMap<Key, V> byLastUse() {
    return new LinkedHashMap<>(16, 0.75f, true);
  }

  private <V> void remember(SequencedMap<Key, V> map, Key key, V value) {
    map.put(key, value);
    if (map.size() > keep.recent()) {
      map.pollFirstEntry();
    }
  }

  /** For a run of events that may begin after the agent's {@code agent.ready}. */
  public void agentSpeaks(int version) {
    nullClears = version >= 2;
  }

  public Change add(Event event) {
    return add(event.seq(), event.payload());
  }

  public Change add(long seq, EventData data) {
    switch (data) {
      case AgentUpdate(RawJson update) -> {
        return update(seq, update.tree());
      }
      case AgentNotification(String method, JsonNode params)
          when method.equals("session/update") && params != null -> {
        String child = Json.text(params, "sessionId", "");
        return new Change.OfSubagent(child, update(seq, "/" + child, params.path("update")));
      }
      case RequestOpened request -> {
        interrupt(MAIN);
        ToolCall call = askedAbout(seq, request.params());
        remember(openRequests, new Key(MAIN, request.requestId()), call);
        return new Change.Asked(request, call);
      }
      case RequestResolved answer -> {
        interrupt(MAIN);
        ToolCall call = openRequests.remove(new Key(MAIN, answer.requestId()));
        if (call != null && answer.option() != null) {
          call.abandoned |= answer.option().kind().startsWith("reject");
        }
      }
      case TurnStarted _ -> beginTurn();
      case TurnEnded _, ContextLost _, EventsLost _, EventData.TurnSteered _ -> interrupt(MAIN);
      case AgentReady ready -> agentSpeaks(ready.protocolVersion());
      case AgentExited _ -> background = MissingNode.getInstance();
      default -> {}
    }
    return new Change.Happened(data);
  }

  /** Some agents number afresh in every turn. Subagents and background commands go on. */
  private void beginTurn() {
    interrupt(MAIN);
    messages.keySet().removeIf(key -> key.owner().equals(MAIN));
    calls.values().removeIf(ToolCall::isFinished);
    calls.forEach((key, call) -> call.abandoned |= key.owner().equals(MAIN));
    forgotOpenCall = false;
  }

  private void interrupt(String owner) {
    unnamed.remove(new Key(owner, ""));
  }

  /** Takes an update of the main agent's that has been parsed already. */
  public Change update(long seq, JsonNode update) {
    return update(seq, MAIN, update);
  }

  private Change update(long seq, String owner, JsonNode update) {
    String kind = Json.text(update, Update.KIND, "");
    // Only v2 has it, and every turn begins with one.
    nullClears |= kind.equals("state_update");
    Change change =
        switch (Update.of(update)) {
          case Update.Message message -> update.has("content") ? said(seq, owner, message) : null;
          case Update.ToolCall(String id, _) -> called(seq, new Key(owner, id), update, null);
          case Update.ToolOutput(String id, JsonNode piece) ->
              called(seq, new Key(owner, id), update, piece);
          case Update.Plan(List<JsonNode> entries) -> new Change.Planned(entries);
          case Update.Other _ ->
              switch (kind) {
                case "plan_removed" -> new Change.Planned(List.of());
                case "plan_update" -> prosePlan(update.path("plan"));
                case "terminal_update", "terminal_output_chunk" -> printed(owner, update);
                case "subagent_update" -> announced(owner, update);
                case "session_message" -> instructed(owner, update);
                case "state_update" -> stateReported(owner, update);
                default -> null;
              };
        };
    return change == null ? new Change.Other(kind, update) : change;
  }

  /** A message with an id goes on after anything. One without ends where something else begins. */
  private @Nullable Change said(long seq, String owner, Update.Message part) {
    String text = Content.plainText(part.content());
    boolean named = part.messageId() != null;
    Key key = new Key(owner, named ? part.voice() + part.messageId() : "");
    Message known = (named ? messages : unnamed).get(key);
    if (known == null || known.voice() != part.voice()) {
      if (text.isEmpty()) {
        return null;
      }
      known = new Message(seq, part.voice(), 0, 0);
      interrupt(owner);
    }
    int repeated = part.whole() && known.begins(text) ? (int) known.length() : 0;
    remember(named ? messages : unnamed, key, (part.whole() ? known.emptied() : known).and(text));
    return new Change.Said(known.seq(), part.voice(), text, part.whole(), repeated);
  }

  private Change called(long seq, Key key, JsonNode update, @Nullable JsonNode piece) {
    ToolCall call = callFor(seq, key, known -> known.givesWayTo(update));
    if (piece == null) {
      call.merge(update, nullClears);
    } else {
      call.append(piece);
    }
    for (JsonNode item : piece == null ? update.path("content") : List.of(piece)) {
      if (item.path("terminalId").isString()) {
        attach(call, key.owner(), Json.text(item, "terminalId", ""));
      }
    }
    JsonNode meta = update.path("_meta");
    for (String member : Terminal.V1_MEMBERS) {
      if (meta.path(member) instanceof ObjectNode fields) {
        attach(call, key.owner(), Json.text(fields, "terminal_id", key.id()))
            .updateFromV1(member, fields);
      }
    }
    if (meta.findValue("parentToolUseId") instanceof StringNode id
        && call.madeUnder == null
        && key.owner().equals(MAIN)) {
      ToolCall parent = calls.get(new Key(key.owner(), id.stringValue()));
      call.madeUnder = parent == null ? "Subagent" : parent.text("title", "Subagent");
    }
    boolean first = !call.announced;
    if (first) {
      call.announced = true;
      interrupt(key.owner());
    }
    return new Change.Called(call, update, first);
  }

  private ToolCall callFor(long seq, Key key, Predicate<ToolCall> givesWay) {
    ToolCall call = calls.get(key);
    if (call == null || givesWay.test(call)) {
      call = new ToolCall(seq, keep);
      if (calls.size() >= keep.recent() && !calls.containsKey(key)) {
        forgetOneCall();
      }
      calls.put(key, call);
    }
    return call;
  }

  private void forgetOneCall() {
    for (Iterator<ToolCall> oldestFirst = calls.values().iterator(); oldestFirst.hasNext(); ) {
      ToolCall call = oldestFirst.next();
      if (call.isFinished() || call.abandoned) {
        oldestFirst.remove();
        return;
      }
    }
    calls.pollFirstEntry();
    forgotOpenCall = true;
  }

  /** A request updates its call, but its nulls hide nothing of what is to be approved. */
  public ToolCall askedAbout(long seq, JsonNode requestParams) {
    JsonNode update = Content.toolCallOf(requestParams);
    String id = Json.text(update, "toolCallId");
    ToolCall call = new ToolCall(seq, keep);
    if (id != null) {
      Key ofSubagent = new Key("/" + Json.text(requestParams, "sessionId", ""), id);
      call =
          callFor(
              seq,
              calls.containsKey(ofSubagent) ? ofSubagent : new Key(MAIN, id),
              known -> known.givesWayToRequest(update));
    }
    call.merge(update, false);
    return call;
  }

  private static @Nullable Change prosePlan(JsonNode plan) {
    String text = Json.text(plan, "content");
    return text == null ? null : new Change.Planned(List.of(Json.object().put("content", text)));
  }

  /** Once a terminal has ended, another call that names its id means a new terminal. */
  private Terminal attach(ToolCall call, String owner, String id) {
    Terminal terminal = terminalOf(owner, id);
    if (terminal.shownIn != null && !terminal.shownIn.equals(call) && terminal.exit().isPresent()) {
      terminals.remove(new Key(owner, id));
      terminal = terminalOf(owner, id);
    }
    terminal.shownIn = call;
    if (call.terminals.add(terminal) && call.terminals.size() > TERMINALS_OF_A_CALL) {
      call.terminals.removeFirst();
    }
    return terminal;
  }

  private Change printed(String owner, JsonNode update) {
    Terminal terminal = terminalOf(owner, Json.text(update, "terminalId", ""));
    terminal.update(update);
    return terminal.shownIn == null
        ? new Change.Printed(terminal)
        : new Change.Called(terminal.shownIn, update, false);
  }

  private Terminal terminalOf(String owner, String id) {
    Key key = new Key(owner, id);
    Terminal terminal = terminals.get(key);
    if (terminal == null) {
      terminal = new Terminal(keep.outputSize());
      remember(terminals, key, terminal);
    }
    return terminal;
  }

  /** Returns the output of the terminal that an item of the main agent's content names, if any. */
  public String outputOf(JsonNode item) {
    return item.has("terminalId") ? terminalOf(MAIN, Json.text(item, "terminalId", "")).text() : "";
  }

  /** Returns what is known of a subagent, which is little if its start is not among the events. */
  public Subagent subagent(String sessionId) {
    return subagents.getOrDefault(new Key(MAIN, sessionId), Subagent.unannounced(sessionId, 1));
  }

  private Change announced(String owner, JsonNode update) {
    String id = Json.text(update, "sessionId", "");
    Subagent known = subagents.get(new Key(MAIN, id));
    if (known == null) {
      interrupt(owner);
      known = Subagent.unannounced(id, owner.equals(MAIN) ? 1 : subagentOf(owner).depth() + 1);
    }
    return delegated(
        known.titled(Json.text(update, "title", known.title())).in(update.path("state")));
  }

  /** The recipient's own view of a message only repeats the sender's. */
  private @Nullable Change instructed(String owner, JsonNode message) {
    String id = Json.text(message, "recipientSessionId", "");
    Subagent known = subagents.get(new Key(MAIN, id));
    String text = Content.plainText(message.path("content").valueStream().toList());
    return known == null || text.isEmpty() || owner.equals("/" + id)
        ? null
        : delegated(known.told(text));
  }

  private @Nullable Change stateReported(String owner, JsonNode state) {
    if (owner.equals(MAIN)) {
      background = state.path("background");
      return null;
    }
    return delegated(subagentOf(owner).in(state));
  }

  private Subagent subagentOf(String owner) {
    return subagent(owner.substring(1));
  }

  private Change delegated(Subagent subagent) {
    remember(subagents, new Key(MAIN, subagent.sessionId()), subagent);
    return new Change.Delegated(subagent);
  }

  /** Returns the titles of the commands, calls and subagents that go on in the background. */
  public List<String> background() {
    return background.valueStream().limit(keep.recent()).map(this::titleOfWork).toList();
  }

  private String titleOfWork(JsonNode work) {
    if (work.has("sessionId")) {
      return subagent(Json.text(work, "sessionId", "")).title();
    }
    Terminal terminal = terminals.get(new Key(MAIN, Json.text(work, "terminalId", "")));
    ToolCall call =
        terminal != null
            ? terminal.shownIn
            : calls.get(new Key(MAIN, Json.text(work, "toolCallId", "")));
    String command =
        terminal == null || terminal.command().isEmpty() ? "A task" : terminal.command();
    return call == null ? command : call.text("title", command);
  }

  /** Returns the main agent's calls that are still remembered. */
  public List<ToolCall> calls() {
    return calls.entrySet().stream()
        .filter(entry -> entry.getKey().owner().equals(MAIN))
        .map(Map.Entry::getValue)
        .toList();
  }

  /** Says whether so many calls were open in this turn that one may be known only in part. */
  public boolean forgotOpenCall() {
    return forgotOpenCall;
  }
}
