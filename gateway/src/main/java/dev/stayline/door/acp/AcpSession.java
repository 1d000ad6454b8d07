package dev.stayline.door.acp;

import dev.stayline.acp.Questions;
import dev.stayline.door.link.Link;
import dev.stayline.feed.Delivery;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.EventData.AgentNotification;
import dev.stayline.protocol.event.EventData.AgentUpdate;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.event.EventData.PromptRemoved;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.SessionRenamed;
import dev.stayline.protocol.event.EventData.SettingsChanged;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One session as one ACP client sees it. It belongs to the connection's thread. */
final class AcpSession {
  /** What the client said that it can show. */
  record Abilities(Set<String> elicitationModes, boolean switches) {
    static Abilities of(JsonNode capabilities) {
      return new Abilities(
          Set.copyOf(capabilities.path("elicitation").propertyNames()),
          capabilities.at("/session/configOptions/boolean").isObject());
    }
  }

  private final String id;
  private final Link link;
  private final Abilities abilities;

  /** This client's prompts that have not ended, by submission id. */
  private final Map<String, CompletableFuture<TurnEnded>> prompts = new LinkedHashMap<>();

  /** A request that has been put to this client, with the id of the call, and how often. */
  private record Asked(RequestOpened request, String callId, int attempt) {}

  /** Bounded, since a program that answers wrongly would do so for ever. */
  private static final int MAX_ATTEMPTS = 3;

  private final Set<String> open = new HashSet<>();
  private final Map<String, Asked> asked = new HashMap<>();
  private @Nullable String turnUnderWay;

  private V1Translation translation = new V1Translation();
  private boolean driving;
  private int calls;
  private long snapshotSeq;
  private List<RequestOpened> openAtSnapshot = List.of();
  private CompletableFuture<None> caughtUp = new CompletableFuture<>();

  AcpSession(String id, Link link, Abilities abilities) {
    this.id = id;
    this.link = link;
    this.abilities = abilities;
  }

  /** Begins to follow from a snapshot. Events up to it are history, and put no questions. */
  void attached(Snapshot snapshot) {
    List.copyOf(open).forEach(this::withdraw);
    turnUnderWay = snapshot.session().submissionId();
    caughtUp.cancel(false);
    caughtUp = new CompletableFuture<>();
    translation = new V1Translation();
    driving = snapshot.mode() == AttachMode.DRIVE;
    snapshotSeq = snapshot.session().lastSeq();
    openAtSnapshot = snapshot.session().pendingRequests();
  }

  /** Completes when all history has been sent, and before anything later is. */
  CompletableFuture<None> caughtUp() {
    return caughtUp;
  }

  void endReplay() {
    caughtUp.complete(None.NONE);
    openAtSnapshot.forEach(this::ask);
    openAtSnapshot = List.of();
  }

  void deliver(Delivery delivery) {
    EventBatch events = delivery.events();
    if (events.firstSeq() > snapshotSeq && !caughtUp.isDone()) {
      endReplay(); // There was nothing to replay.
    }
    if (events.firstSeq() > snapshotSeq || events.lastSeq() < snapshotSeq) {
      send(delivery);
      return;
    }
    send(delivery.slice(events.firstSeq(), snapshotSeq));
    endReplay();
    if (events.lastSeq() > snapshotSeq) {
      send(delivery.slice(snapshotSeq + 1, events.lastSeq()));
    }
  }

  private void send(Delivery delivery) {
    for (AcpBatch.Part part : AcpBatch.of(delivery, link.framing()).parts()) {
      switch (part) {
        case AcpBatch.Frames(ByteSink bytes) -> link.sendFramed(bytes);
        case AcpBatch.Particular(Event event) -> translate(event, event.seq() > snapshotSeq);
      }
    }
  }

  private void translate(Event event, boolean live) {
    if (live && event.type().equals("turn.started")) {
      turnUnderWay = event.submissionId();
    }
    switch (event.payload()) {
      case AgentUpdate(RawJson update) ->
          translation
              .translate(update.tree(), event.submissionId() != null)
              .forEach(v1 -> update(event, v1));
      case TurnStarted(List<JsonNode> content)
          when !(live && prompts.containsKey(event.submissionId())) ->
          content.forEach(
              block -> update(event, V1Translation.of("user_message_chunk").set("content", block)));
      case TurnEnded end -> ended(event, end);
      case PromptRemoved _ -> ended(event, new TurnEnded(TurnEnded.CANCELLED, null, null));
      case ContextLost(String message) ->
          update(
              event,
              V1Translation.of("agent_message_chunk")
                  .set("content", Content.text("[Stayline] " + message + "\n\n")));
      case SessionRenamed(String title) ->
          update(event, V1Translation.of("session_info_update").put("title", title));
      case RequestOpened request when live && request.needsAnswer() -> ask(request);
      case RequestResolved resolved -> withdraw(resolved.requestId());
      case SettingsChanged(List<Setting> settings) when live -> {
        update(
            event,
            V1Translation.of("config_option_update")
                .set("configOptions", V1Shapes.configOptions(settings, abilities.switches())));
        V1Shapes.mode(settings)
            .ifPresent(mode ->
                update(
                    event,
                    V1Translation.of("current_mode_update").set("currentModeId", mode.value())));
      }
      case AgentNotification(String method, JsonNode params)
          when live && (method.startsWith("_") || method.equals("elicitation/complete")) -> {
        ObjectNode forwarded = params instanceof ObjectNode object ? object : Json.object();
        link.send(
            RpcMessage.notification(
                method, forwarded.has("sessionId") ? forwarded.put("sessionId", id) : forwarded));
      }
      default -> {}
    }
  }

  private void update(Event event, JsonNode update) {
    ObjectNode params = event.extra() == null ? Json.object() : event.extra().tree().asObject();
    (params.path("_meta") instanceof ObjectNode meta ? meta : params.putObject("_meta"))
        .put(AcpBatch.SEQ, event.seq());
    link.send(
        RpcMessage.notification(
            "session/update", params.put("sessionId", id).set("update", update)));
  }

  /** Returns the end of the turn of a prompt that is about to be sent. */
  CompletableFuture<TurnEnded> expect(String submissionId) {
    return prompts.computeIfAbsent(submissionId, _ -> new CompletableFuture<>());
  }

  void refused(String submissionId, Throwable why) {
    Optional.ofNullable(prompts.remove(submissionId))
        .ifPresent(prompt -> prompt.completeExceptionally(why));
  }

  /**
   * Returns the prompts that the client's cancel is for. ACP now has it answer every request as
   * cancelled, which must not settle those of somebody else's turn.
   */
  List<String> cancelling() {
    asked.clear();
    return unfinishedPrompts();
  }

  private List<String> unfinishedPrompts() {
    return List.copyOf(prompts.keySet());
  }

  private void ended(Event event, TurnEnded end) {
    Optional.ofNullable(prompts.remove(event.submissionId()))
        .ifPresent(prompt -> prompt.complete(end));
  }

  void deleted() {
    StaylineException gone = ErrorCode.NOT_FOUND.because("The session has been deleted");
    caughtUp.completeExceptionally(gone);
    unfinishedPrompts().forEach(submissionId -> refused(submissionId, gone));
    List.copyOf(open).forEach(this::withdraw);
  }

  private void ask(RequestOpened request) {
    if (driving
        && (request.kind() == RequestOpened.Kind.PERMISSION
            || abilities
                .elicitationModes()
                .contains(Json.text(request.params(), "mode", "form")))) {
      open.add(request.requestId());
      put(request, 1);
    }
  }

  private void put(RequestOpened request, int attempt) {
    String callId = id + "/" + ++calls;
    asked.put(request.requestId(), new Asked(request, callId, attempt));
    link.send(
        RpcMessage.request(
            callId,
            request.kind() == RequestOpened.Kind.PERMISSION
                ? Questions.PERMISSION
                : Questions.ELICITATION,
            V1Translation.requestParams(request, id)));
  }

  /** Passes on the client's result, and puts the request again if that does not settle it. */
  void answered(
      String callId,
      @Nullable JsonNode result,
      Function<Respond, CompletableFuture<None>> respond) {
    Asked call =
        asked.values().stream()
            .filter(each -> each.callId().equals(callId))
            .findFirst()
            .orElse(null);
    if (call == null) {
      return;
    }
    RequestOpened request = call.request();
    asked.remove(request.requestId());
    // Some editors answer first and cancel second.
    boolean onlyQueued = !prompts.isEmpty() && !prompts.containsKey(turnUnderWay);
    if (result == null
        || result.isNull()
        || (onlyQueued && result.equals(Questions.cancelled(request.kind())))) {
      return;
    }
    var _ =
        respond
            .apply(new Respond(id, request.requestId(), null, result))
            .whenCompleteAsync(
                (_, failure) -> {
                  if (failure != null
                      && open.contains(request.requestId())
                      && !asked.containsKey(request.requestId())
                      && call.attempt() < MAX_ATTEMPTS) {
                    put(request, call.attempt() + 1);
                  }
                },
                link.thread());
  }

  private void withdraw(String requestId) {
    open.remove(requestId);
    Asked call = asked.remove(requestId);
    if (call != null) {
      link.send(RpcMessage.notification(RpcMessage.CANCEL, Map.of("requestId", call.callId())));
    }
  }
}
