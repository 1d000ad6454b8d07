package dev.stayline.session;

import static java.util.Objects.requireNonNull;

import dev.stayline.acp.AgentLine;
import dev.stayline.acp.Dialect;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.event.EventData.AgentNotification;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.text.OneLine;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Decides what each line from the agent means for the session. */
final class Hearing {
  private static final int TITLE_LENGTH = 200;

  /** Updates that describe the present, and so are kept even in the middle of a replay. */
  private static final Set<String> PRESENT =
      Set.of("available_commands_update", "config_option_update", "usage_update", "notice");

  private final Facts facts;
  private final Ledger ledger;
  private final Surroundings world;
  private final Lifecycle lifecycle;
  private final Turns turns;
  private final Requests requests;
  private final Settings settings;
  private final Extensions extensions;

  Hearing(
      Facts facts,
      Ledger ledger,
      Surroundings world,
      Lifecycle lifecycle,
      Turns turns,
      Requests requests,
      Settings settings,
      Extensions extensions) {
    this.extensions = extensions;
    this.facts = facts;
    this.ledger = ledger;
    this.world = world;
    this.lifecycle = lifecycle;
    this.turns = turns;
    this.requests = requests;
    this.settings = settings;
  }

  /**
   * Takes the usual line, a chunk of a message, which changes no fact. Returns false for any other.
   */
  boolean tookAsText(AgentLine line) {
    if (line instanceof AgentLine.SessionUpdate update
        && (update.kind().equals("agent_message_chunk")
            || update.kind().equals("agent_thought_chunk"))
        && requireNonNull(facts.process).phase == Facts.Phase.READY
        && update.sessionId().equals(facts.agentSessionId)) {
      ledger.addUpdate(update);
      return true;
    }
    return false;
  }

  void hear(AgentLine line) {
    Facts.AgentProcess process = requireNonNull(facts.process);
    switch (line) {
      case AgentLine.SessionUpdate update -> updated(process, update);
      case AgentLine.Noise(String text) -> ledger.add(new AgentDiagnostic(text));
      case AgentLine.PastLimit past -> skipped(process, past);
      case AgentLine.Message(RpcMessage.Request request) -> requests.asked(request);
      case AgentLine.Message(RpcMessage.Notification notification) -> notified(notification);
      case AgentLine.Message(RpcMessage.Result(JsonNode id, JsonNode result)) ->
          take(process, id).ifPresent(call -> replied(id.asLong(), call, result));
      case AgentLine.Message(RpcMessage.Refusal(JsonNode id, JsonNode error)) -> {
        if (id.isNull()) {
          ledger.add(
              new AgentDiagnostic(
                  "The agent reported an error: " + Content.excerpt(error.toString(), 1000)));
        }
        take(process, id).ifPresent(call -> refused(id.asLong(), call, failureOf(error)));
      }
    }
  }

  /** Nobody may be left waiting for a line that is skipped: not the agent, a caller or the turn. */
  private void skipped(Facts.AgentProcess process, AgentLine.PastLimit line) {
    Failure failure = line.failure();
    ledger.add(new AgentDiagnostic(failure.message()));
    line.answer().ifPresent(ledger::send);
    line.repliesTo()
        .ifPresent(id -> take(process, id).ifPresent(call -> refused(id.asLong(), call, failure)));
    Facts.Turn turn = facts.turn;
    String idle = line.envelope().idleSession();
    if (turn != null
        && (turn.running || turn.accepted)
        && idle != null
        && idle.equals(facts.agentSessionId)) {
      turnFailed(failure);
    }
  }

  private void updated(Facts.AgentProcess process, AgentLine.SessionUpdate update) {
    // The journal is the record. An agent's replay adds and omits things, so it is dropped.
    boolean replaying =
        process.phase == Facts.Phase.RESTORING || process.phase == Facts.Phase.SETTLING;
    if (replaying && !PRESENT.contains(update.kind())) {
      return;
    }
    boolean idUnknown =
        process.phase == Facts.Phase.INITIALIZING || process.phase == Facts.Phase.OPENING;
    if (!idUnknown && !update.sessionId().equals(facts.agentSessionId)) {
      ObjectNode params = update.extra() == null ? Json.object() : update.extra().tree().asObject();
      ledger.add(
          new AgentNotification(
              "session/update",
              params.put("sessionId", update.sessionId()).set("update", update.update().tree())));
      return;
    }
    if (update.kind().equals("state_update")) {
      stateReported(process, update);
      return;
    }
    long seq = ledger.addUpdate(update);
    switch (update.kind()) {
      case "plan", "plan_update" -> facts.planSeq = seq;
      case "plan_removed" -> facts.planSeq = 0;
      case "available_commands_update" -> facts.commandsSeq = seq;
      case "config_option_update" ->
          settings.optionsReported(update.update().tree().path("configOptions"));
      case "current_mode_update" ->
          settings.modeReported(update.update().tree().path("currentModeId"));
      case "usage_update" -> usageReported(update.update().tree());
      case "session_info_update" -> titleReported(update.update().text("title"));
      default -> {}
    }
  }

  private void stateReported(Facts.AgentProcess process, AgentLine.SessionUpdate update) {
    JsonNode fields = update.update().tree();
    String state = Json.text(fields, "state", "");
    process.background = !fields.path("background").isEmpty();
    if (process.ready() && (state.equals("running") || state.equals("requires_action"))) {
      turns.agentRuns(world.ids());
    }
    ledger.addUpdate(update);
    Facts.Turn turn = facts.turn;
    if (state.equals("idle") && turn != null && Turns.isEndedBy(turn, fields)) {
      JsonNode error = Json.member(fields, "error");
      if (error != null) {
        turnFailed(failureOf(error));
      } else {
        turns.end(
            Turns.stopReasonIn(fields, turn),
            fields.asObject().without(List.of(Update.KIND, "state", "background")),
            null);
      }
    }
  }

  private void usageReported(JsonNode usage) {
    // Cost is cumulative, and some agents leave it out of some updates.
    JsonNode cost = Json.member(usage, "cost");
    facts.usage =
        new SessionDetail.Usage(
            usage.path("used").longValue(0),
            usage.path("size").longValue(0),
            cost == null && facts.usage != null ? facts.usage.cost() : cost);
  }

  private void titleReported(@Nullable String title) {
    String line = title == null ? "" : OneLine.of(title);
    if (!line.isBlank() && !facts.titledByUser) {
      facts.title = Content.excerpt(line, TITLE_LENGTH);
    }
  }

  private void notified(RpcMessage.Notification notification) {
    JsonNode params = notification.params();
    if (notification.method().equals(RpcMessage.CANCEL)) {
      requests.withdrawn(params.path("requestId"));
    } else {
      ledger.add(
          new AgentNotification(notification.method(), params.isMissingNode() ? null : params));
    }
  }

  /** Returns the call that a reply answers, unless the answer has ceased to matter. */
  private Optional<Facts.Call> take(Facts.AgentProcess process, JsonNode id) {
    Facts.Call call = process.calls.remove(id.asLong(0));
    if (call == null) {
      return Optional.empty();
    }
    process.inputRead = Math.max(process.inputRead, call.inputEnd());
    boolean matters =
        call.purpose() == Facts.Purpose.PROMPT
            ? facts.turn != null && facts.turn.submissionId.equals(call.subject())
            : process.stop == null;
    return matters ? Optional.of(call) : Optional.empty();
  }

  private void replied(long id, Facts.Call call, JsonNode result) {
    switch (call.purpose()) {
      case INITIALIZE -> lifecycle.initialized(result);
      case LOGIN -> lifecycle.openOrRestore();
      case OPEN -> {
        commandsListed(result);
        lifecycle.opened(result);
      }
      case RESTORE -> {
        commandsListed(result);
        lifecycle.restored(result);
      }
      case EXTENSION -> extensions.replied(call, result);
      case PROMPT -> turns.replied(requireNonNull(facts.turn), result);
      case CONFIGURE -> {
        settings.replied(id, call, result);
        lifecycle.readyIfConfigured();
      }
    }
  }

  /**
   * In v2 the slash commands come with the opening of a session. They are kept as the update that
   * they would be later.
   */
  private void commandsListed(JsonNode opened) {
    if (opened.path("availableCommands") instanceof ArrayNode commands) {
      String kind = "available_commands_update";
      RawJson update =
          RawJson.of(Json.object().put(Update.KIND, kind).set("availableCommands", commands));
      facts.commandsSeq = ledger.addUpdate(new AgentLine.SessionUpdate("", kind, update, null));
    }
  }

  private void refused(long id, Facts.Call call, Failure failure) {
    switch (call.purpose()) {
      case OPEN, RESTORE -> {
        if (failure.is(ErrorCode.AUTH_REQUIRED)) {
          lifecycle.loginNeeded(failure);
        } else if (call.purpose() == Facts.Purpose.OPEN) {
          lifecycle.fail(failure);
        } else {
          lifecycle.openWithoutContext(
              "restoring it failed (" + Content.excerpt(failure.message(), 300) + ")");
        }
      }
      case INITIALIZE -> lifecycle.offerRefused(failure);
      case LOGIN ->
          lifecycle.fail(
              failure.is(ErrorCode.AUTH_REQUIRED)
                  ? failure
                  : loginFailure(failure.message(), failure.agentError()));
      case EXTENSION -> extensions.refused(call, failure);
      case PROMPT -> turnFailed(failure);
      case CONFIGURE -> {
        settings.refused(id, call, failure);
        lifecycle.readyIfConfigured();
      }
    }
  }

  private void turnFailed(Failure failure) {
    turns.end(
        requireNonNull(facts.turn).cancelling ? TurnEnded.CANCELLED : TurnEnded.ERROR,
        null,
        failure);
    facts.needsLogin |= failure.is(ErrorCode.AUTH_REQUIRED);
    // Agents read their credentials when they start, so a new login needs a new process.
    if (failure.is(ErrorCode.AUTH_REQUIRED) && facts.canRestore()) {
      lifecycle.stop(Facts.Stop.SLEEP);
    }
  }

  private Failure failureOf(JsonNode error) {
    String message = Json.text(error, "message", error.toString());
    return error.path("code").intValue(0) == Dialect.AUTH_REQUIRED
        ? loginFailure(message, error)
        : new Failure(ErrorCode.AGENT_ERROR.code(), message, error);
  }

  private Failure loginFailure(String message, @Nullable JsonNode error) {
    return new Failure(
        ErrorCode.AUTH_REQUIRED.code(),
        message + "\n" + world.agents().loginAdvice(facts.origin.agent(), facts.handshake),
        error);
  }
}
