package dev.stayline.door.acp;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.Grant;
import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.AgentExited;
import dev.stayline.protocol.event.EventData.AgentReady;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.event.EventData.SessionRenamed;
import dev.stayline.protocol.event.EventData.SettingsChanged;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Milestone;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Translates a session for a v2 client. A v2 agent echoes the prompt and reports its state itself,
 * and this adds only what it leaves out. For a v1 agent, both come from the gateway's events.
 */
final class V2Translator implements Translator {
  /** Kinds that are about the moment, and have no place in a replay. */
  private static final Set<String> NOT_REPLAYED =
      Set.of("usage_update", "session_info_update", "notice");

  private static final String STATE = "state_update";

  private final V2Format format;
  private final Conversation conversation = new Conversation(Conversation.Keep.only());
  private final Set<String> openRequests = new HashSet<>();

  /** What has appeared in the replay so far. */
  private final Set<String> replayed = new HashSet<>();

  private boolean agentIsV2;

  /** The prompt of the turn under way, until the client has seen it. */
  private @Nullable JsonNode unsentPrompt;

  /** The agent's id for that prompt, which gives way to the submission id. */
  private @Nullable String echoId;

  private boolean promptSentHere;

  /**
   * After a refusal the gateway may prompt a stopped agent again. That is not the user's message.
   */
  private boolean refusedInTurn;

  private JsonNode agentsState = MissingNode.getInstance();

  V2Translator(V2Format format) {
    this.format = format;
  }

  @Override
  public void agentSpeaks(@Nullable Integer version) {
    agentIsV2 = version != null && version == 2;
  }

  @Override
  public boolean passesChunks(Timing timing) {
    return unsentPrompt == null && timing != Timing.REPLAYED;
  }

  @Override
  public List<JsonNode> said(Event event, JsonNode update, Timing timing) {
    String kind = Json.text(update, Update.KIND, "");
    if (kind.equals(STATE)) {
      // The turn may go on, so only the gateway's own event ends it.
      if (refusedInTurn && "idle".equals(Json.text(update, "state"))) {
        agentsState = Json.object().setAll(update.asObject()).without("stopReason");
        return List.of();
      }
      agentsState = update;
      return timing == Timing.REPLAYED
          ? List.of()
          : "idle".equals(Json.text(update, "state")) && update.hasNonNull("stopReason")
              ? afterPrompt(List.of(update))
              : List.of(update);
    }
    return switch (Update.of(update)) {
      case Update.Message message
          when message.voice() == Update.Voice.USER && event.submissionId() != null ->
          echo(event, message, update, timing);
      case Update.Message message ->
          afterPrompt(
              emptiedFirst(message.messageId() == null ? named(event, update) : update, timing));
      case Update.ToolCall _, Update.ToolOutput _, Update.Plan _ -> {
        conversation.update(event.seq(), update);
        yield afterPrompt(
            emptiedFirst(
                V2Updates.of(agentIsV2 ? update : V2Updates.withoutNulls(update)), timing));
      }
      case Update.Other _ ->
          switch (kind) {
            case "replay_complete", "config_option_update", "current_mode_update" -> List.of();
            case "cursor_update" -> List.of(anchored(event, update));
            case "available_commands_update" ->
                timing == Timing.LIVE ? List.of(V2Updates.of(update)) : List.of();
            default ->
                timing == Timing.REPLAYED && NOT_REPLAYED.contains(kind)
                    ? List.of()
                    : emptiedFirst(V2Updates.of(update), timing);
          };
    };
  }

  private List<JsonNode> echo(Event event, Update.Message message, JsonNode update, Timing timing) {
    String id = requireNonNullElse(message.messageId(), "");
    if (echoId == null && (unsentPrompt != null || promptSentHere)) {
      echoId = id;
      unsentPrompt = null;
    }
    if (refusedInTurn) {
      return List.of();
    }
    if (!id.equals(echoId) && !id.isEmpty()) {
      return emptiedFirst(update, timing);
    }
    return promptSentHere
        ? List.of()
        : emptiedFirst(update.deepCopy().asObject().put("messageId", event.submissionId()), timing);
  }

  /** Makes a cursor that points at the prompt use the id that the client knows it by. */
  private JsonNode anchored(Event event, JsonNode cursor) {
    JsonNode copy = cursor.deepCopy();
    if (copy.path("anchor") instanceof ObjectNode anchor
        && Json.text(anchor, "messageId", "").equals(echoId)
        && event.submissionId() != null) {
      anchor.put("messageId", event.submissionId());
    }
    return copy;
  }

  /** Puts the prompt first, if the agent has gone on without echoing it. */
  private List<JsonNode> afterPrompt(List<JsonNode> updates) {
    JsonNode prompt = unsentPrompt;
    if (prompt == null) {
      return updates;
    }
    unsentPrompt = null;
    promptSentHere = true;
    return Stream.concat(Stream.of(prompt), updates.stream()).toList();
  }

  /** Naming a v1 message by its first event gives every client the same id. */
  private JsonNode named(Event event, JsonNode update) {
    long first =
        conversation.update(event.seq(), update) instanceof Change.Said said
            ? said.message()
            : event.seq();
    return Json.object().setAll(update.asObject()).put("messageId", "m" + first);
  }

  /**
   * A client may hold part of what is replayed already, so v2 has that emptied before its first
   * chunk.
   */
  private List<JsonNode> emptiedFirst(JsonNode update, Timing timing) {
    String kind = Json.text(update, Update.KIND, "");
    ObjectNode emptied = timing != Timing.REPLAYED ? null : V2Updates.emptied(update).orElse(null);
    if (emptied == null) {
      return List.of(update);
    }
    boolean chunk = kind.endsWith("_chunk");
    boolean replaces = Stream.of("content", "output", "summary").anyMatch(update::has);
    boolean first = (chunk || replaces) && replayed.add(emptied.toString());
    return first && chunk ? List.of(emptied, update) : List.of(update);
  }

  @Override
  public List<JsonNode> happened(Event event, EventData data, Timing timing, boolean own) {
    boolean told = timing != Timing.REPLAYED;
    conversation.add(event.seq(), data);
    refusedInTurn =
        switch (data) {
          case RequestResolved answer when event.submissionId() != null ->
              refusedInTurn
                  || answer.message() != null
                  || (answer.rule() != null && answer.rule().rule().restricts());
          case TurnStarted _, TurnEnded _ -> false;
          default -> refusedInTurn;
        };
    return switch (data) {
      case AgentReady ready -> {
        agentSpeaks(ready.protocolVersion());
        yield List.of();
      }
      case AgentExited _ -> {
        agentsState = MissingNode.getInstance();
        yield List.of();
      }
      case TurnStarted(List<JsonNode> content) -> started(event, content, told);
      case TurnEnded end -> ended(end, told);
      case RequestOpened request when told && request.needsAnswer() ->
          afterPrompt(
              openRequests.add(request.requestId()) && openRequests.size() == 1
                  ? reported("requires_action")
                  : List.of());
      case RequestResolved resolved
          when told && openRequests.remove(resolved.requestId()) && openRequests.isEmpty() ->
          reported(event.submissionId() == null ? "idle" : "running");
      case EventData.TurnCopied turn -> Translator.copied(event, turn);
      case EventData.TurnSteered steered ->
          List.of(
              Translator.chunk(
                  "user", steered.submissionId(), Content.plainText(steered.content())));
      case EventData.ContextGiven _ -> List.of();
      case Milestone milestone -> notice(event, milestone.message());
      case ContextLost(String message) -> notice(event, message);
      case EventsLost(long _, String message) -> notice(event, message);
      case SessionNotice(String message, Grant _) -> Translator.notice(message, timing);
      case SessionRenamed(String title) when told ->
          List.of(Translator.update("session_info_update").put("title", title));
      case SettingsChanged(List<Setting> settings) when timing == Timing.LIVE ->
          List.of(
              Translator.update("config_option_update")
                  .set("configOptions", format.configOptions(settings)));
      default -> List.of();
    };
  }

  private List<JsonNode> started(Event event, List<JsonNode> content, boolean told) {
    echoId = null;
    promptSentHere = false;
    agentsState =
        agentsState.isObject()
            ? Json.object().setAll(agentsState.asObject()).without("stopReason")
            : agentsState;
    unsentPrompt =
        content.isEmpty()
            ? null
            : Translator.update("user_message")
                .put("messageId", event.submissionId())
                .set("content", Json.array().addAll(content));
    return agentIsV2 ? List.of() : afterPrompt(told ? reported("running") : List.of());
  }

  private List<JsonNode> ended(TurnEnded end, boolean told) {
    if (!told || end.stopReason().equals(Json.text(agentsState, "stopReason"))) {
      return afterPrompt(List.of());
    }
    ObjectNode idle =
        (end.result() instanceof ObjectNode said ? said.deepCopy() : Json.object())
            .setAll(state("idle"))
            .put("stopReason", end.stopReason());
    V2Format.failureOf(end)
        .ifPresent(failure ->
            idle.put("stopReason", TurnEnded.ERROR).set("error", AcpService.error(failure)));
    return afterPrompt(List.of(idle));
  }

  /** Returns a state that a v2 agent would have reported by itself. */
  private List<JsonNode> reported(String state) {
    return agentIsV2 ? List.of() : List.of(state(state));
  }

  private ObjectNode state(String state) {
    ObjectNode update = Translator.update(STATE).put("state", state);
    return agentsState.has("background")
        ? update.set("background", agentsState.path("background"))
        : update;
  }

  @Override
  public List<JsonNode> beforeReply(SessionDetail session, AcpSession.Opening opening) {
    openRequests.clear();
    session.pendingRequests().forEach(request -> openRequests.add(request.requestId()));
    replayed.clear();
    JsonNode now =
        state(
            !openRequests.isEmpty()
                ? "requires_action"
                : session.submissionId() != null ? "running" : "idle");
    return switch (opening) {
      case NEW -> List.of();
      case REPLAY -> afterPrompt(List.of(Translator.update("replay_complete"), now));
      case RESUME -> List.of(now);
    };
  }

  private List<JsonNode> notice(Event event, String message) {
    return afterPrompt(
        List.of(
            Translator.update("agent_message")
                .put("messageId", "m" + event.seq())
                .set("content", Json.array().add(Content.text("[Stayline] " + message)))));
  }
}
