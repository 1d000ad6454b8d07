package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.history.Contexts;
import dev.stayline.core.session.history.Titles;
import dev.stayline.core.session.process.Confinement;
import dev.stayline.core.session.process.Extensions;
import dev.stayline.core.session.process.Lifecycle;
import dev.stayline.core.session.process.Settings;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.core.session.task.Metering;
import dev.stayline.core.session.turn.Requests;
import dev.stayline.core.session.turn.Steering;
import dev.stayline.core.session.turn.Turns;
import dev.stayline.ground.acp.AgentErrors;
import dev.stayline.ground.acp.AgentLine;
import dev.stayline.ground.acp.Dialect;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.event.EventData.AgentNotification;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.text.OneLine;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Decides what each line from the agent means for the session. */
final class AgentMessages {
  private static final int TITLE_LENGTH = 200;
  private static final int ACTIVITY_LENGTH = 120;

  /** Updates that describe the present, and so are kept even in the middle of a replay. */
  private static final Set<String> PRESENT =
      Set.of("available_commands_update", "config_option_update", "usage_update", "notice");

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final SessionEnvironment environment;
  private final Lifecycle lifecycle;
  private final Turns turns;
  private final TurnEndings endings;
  private final Requests requests;
  private final Settings settings;
  private final Extensions extensions;
  private final Confinement confinement;
  private final Contexts contexts;
  private final Steering steering;

  AgentMessages(
      SessionCheckpoint checkpoint,
      Ledger ledger,
      SessionEnvironment environment,
      Lifecycle lifecycle,
      Turns turns,
      TurnEndings endings,
      Requests requests,
      Settings settings,
      Extensions extensions,
      Confinement confinement,
      Contexts contexts,
      Steering steering) {
    this.contexts = contexts;
    this.steering = steering;
    this.confinement = confinement;
    this.extensions = extensions;
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.environment = environment;
    this.lifecycle = lifecycle;
    this.turns = turns;
    this.endings = endings;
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
        && requireNonNull(checkpoint.process).phase == AgentProcess.Phase.READY
        && (checkpoint.turn == null || checkpoint.turn.silentSince == null)
        && !update.sessionId().equals(checkpoint.process.abandonedSessionId)
        && update.sessionId().equals(checkpoint.agentSessionId)) {
      ledger.addUpdate(update);
      return true;
    }
    return false;
  }

  void hear(AgentLine line) {
    AgentProcess process = requireNonNull(checkpoint.process);
    if (checkpoint.turn != null) {
      checkpoint.turn.silentSince = null;
    }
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
                  "The agent reported an error: " + Excerpt.of(error.toString(), 1000)));
        }
        take(process, id).ifPresent(call -> refused(id.asLong(), call, failureOf(error)));
      }
    }
  }

  /** Nobody may be left waiting for a line that is skipped: not the agent, a caller or the turn. */
  private void skipped(AgentProcess process, AgentLine.PastLimit line) {
    Failure failure = line.failure();
    ledger.add(new AgentDiagnostic(failure.message()));
    line.answer().ifPresent(ledger::send);
    line.repliesTo()
        .ifPresent(id -> take(process, id).ifPresent(call -> refused(id.asLong(), call, failure)));
    OpenTurn turn = checkpoint.turn;
    String idle = line.envelope().idleSession();
    if (turn != null
        && (turn.running || turn.accepted)
        && idle != null
        && idle.equals(checkpoint.agentSessionId)) {
      endings.failed(failure);
    }
  }

  private void updated(AgentProcess process, AgentLine.SessionUpdate update) {
    // The journal is the record. An agent's replay adds and omits things, so it is dropped.
    boolean replaying =
        process.phase == AgentProcess.Phase.RESTORING
            || process.phase == AgentProcess.Phase.SETTLING;
    if (replaying && !PRESENT.contains(update.kind())) {
      contexts.replayed(update);
      return;
    }
    // After a rewind, the ending process still speaks of the session that it had.
    if (update.sessionId().equals(process.abandonedSessionId)) {
      return;
    }
    // Some agents confirm a setting in words, which would pass for the start of their next reply.
    if (process.phase == AgentProcess.Phase.CONFIGURING
        && update.kind().equals("agent_message_chunk")) {
      return;
    }
    boolean idUnknown =
        process.phase == AgentProcess.Phase.INITIALIZING
            || process.phase == AgentProcess.Phase.OPENING
            || checkpoint.forkPoint != null;
    if (!idUnknown && !update.sessionId().equals(checkpoint.agentSessionId)) {
      ObjectNode params = update.extra() == null ? Json.object() : update.extra().tree().asObject();
      ledger.add(
          new AgentNotification(
              "session/update",
              params.put("sessionId", update.sessionId()).set("update", update.update().tree())));
      lookForWalls(update);
      return;
    }
    if (update.kind().equals("state_update")) {
      stateReported(process, update);
      return;
    }
    long seq = ledger.addUpdate(update);
    lookForWalls(update);
    switch (update.kind()) {
      case "tool_call", "tool_call_update" ->
          Optional.ofNullable(checkpoint.turn).ifPresent(turn -> toolCalled(turn, update));
      case "plan", "plan_update" -> checkpoint.planSeq = seq;
      case "plan_removed" -> checkpoint.planSeq = 0;
      case "available_commands_update" -> checkpoint.commandsSeq = seq;
      case "config_option_update" ->
          settings.optionsReported(update.update().tree().path("configOptions"));
      case "current_mode_update" ->
          settings.modeReported(update.update().tree().path("currentModeId"));
      case "usage_update" -> usageReported(update.update().tree());
      case "session_info_update" -> titleReported(update.update().text("title"));
      default -> {}
    }
  }

  private static void toolCalled(OpenTurn turn, AgentLine.SessionUpdate update) {
    turn.usedTools = true;
    String title = update.update().text("title");
    if (title != null && !title.isBlank()) {
      turn.activity = Excerpt.of(title, ACTIVITY_LENGTH);
    }
  }

  private void lookForWalls(AgentLine.SessionUpdate update) {
    if (update.kind().startsWith("tool_call") || update.kind().startsWith("terminal_")) {
      confinement.heard(update);
    }
  }

  private void stateReported(AgentProcess process, AgentLine.SessionUpdate update) {
    JsonNode fields = update.update().tree();
    String state = Json.text(fields, "state", "");
    process.background = !fields.path("background").isEmpty();
    if (process.ready() && (state.equals("running") || state.equals("requires_action"))) {
      turns.agentRuns(environment.ids());
    }
    ledger.addUpdate(update);
    OpenTurn turn = checkpoint.turn;
    if (state.equals("idle") && turn != null && Turns.isEndedBy(turn, fields)) {
      JsonNode error = Json.member(fields, "error");
      if (error != null) {
        endings.failed(failureOf(error));
      } else {
        endings.ended(fields.asObject().without(List.of(Update.KIND, "state", "background")));
      }
    }
  }

  private void usageReported(JsonNode usage) {
    new Metering(checkpoint, ledger, environment).reported(usage);
    // Cost is cumulative, and some agents leave it out of some updates.
    JsonNode cost = Json.member(usage, "cost");
    checkpoint.usage =
        new SessionDetail.Usage(
            usage.path("used").longValue(0),
            usage.path("size").longValue(0),
            cost == null && checkpoint.usage != null ? checkpoint.usage.cost() : cost);
  }

  private void titleReported(@Nullable String title) {
    String line = title == null ? "" : OneLine.of(title);
    // An agent that has no title yet gives the whole prompt, whose first line is the title already.
    boolean repeats = checkpoint.title != null && line.startsWith(checkpoint.title + " ");
    if (!line.isBlank() && !checkpoint.titledByUser && !repeats) {
      checkpoint.title = Excerpt.of(line, TITLE_LENGTH);
      checkpoint.weakTitle = Titles.isWeak(line);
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
  private Optional<AgentProcess.Call> take(AgentProcess process, JsonNode id) {
    AgentProcess.Call call = process.calls.remove(id.asLong(0));
    if (call == null) {
      return Optional.empty();
    }
    process.inputRead = Math.max(process.inputRead, call.inputEnd());
    boolean matters =
        call.purpose() == AgentProcess.Purpose.PROMPT
            ? checkpoint.turn != null && checkpoint.turn.submissionId.equals(call.subject())
            : process.stop == null;
    return matters ? Optional.of(call) : Optional.empty();
  }

  private void replied(long id, AgentProcess.Call call, JsonNode result) {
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
      case FORK -> lifecycle.forked(result);
      case STEER -> steering.answered(call, result);
      case EXTENSION -> extensions.replied(call, result);
      case PROMPT -> endings.replied(result);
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
      checkpoint.commandsSeq =
          ledger.addUpdate(new AgentLine.SessionUpdate("", kind, update, null));
    }
  }

  private void refused(long id, AgentProcess.Call call, Failure failure) {
    switch (call.purpose()) {
      case OPEN, RESTORE, FORK -> {
        if (failure.is(ErrorCode.AUTH_REQUIRED)) {
          lifecycle.loginNeeded(failure);
        } else if (call.purpose() == AgentProcess.Purpose.OPEN) {
          lifecycle.fail(failure);
        } else if (call.purpose() == AgentProcess.Purpose.FORK) {
          lifecycle.forked(null);
        } else {
          lifecycle.restoreRefused(failure);
        }
      }
      case INITIALIZE -> lifecycle.offerRefused(failure);
      case LOGIN ->
          lifecycle.fail(
              failure.is(ErrorCode.AUTH_REQUIRED)
                  ? failure
                  : loginFailure(failure.message(), failure.agentError()));
      case STEER -> steering.answered(call, null);
      case EXTENSION -> extensions.refused(call, failure);
      case PROMPT -> endings.failed(failure);
      case CONFIGURE -> {
        settings.refused(id, call, failure);
        lifecycle.readyIfConfigured();
      }
    }
  }

  private Failure failureOf(JsonNode error) {
    String message = AgentErrors.describe(error);
    return error.path("code").intValue(0) == Dialect.AUTH_REQUIRED
        ? loginFailure(message, error)
        : new Failure(ErrorCode.AGENT_ERROR.code(), message, error);
  }

  private Failure loginFailure(String message, @Nullable JsonNode error) {
    return new Failure(
        ErrorCode.AUTH_REQUIRED.code(),
        message
            + "\n"
            + environment.agents().loginAdvice(checkpoint.origin.agent(), checkpoint.handshake),
        error);
  }
}
