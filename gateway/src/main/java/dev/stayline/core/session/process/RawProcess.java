package dev.stayline.core.session.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.RawCheckpoint;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.acp.AgentLine;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.acp.Questions;
import dev.stayline.ground.process.Spool;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.event.EventData.ProcessInput;
import dev.stayline.protocol.event.EventData.ProcessLaunched;
import dev.stayline.protocol.event.EventData.ProcessOutput;
import dev.stayline.protocol.event.EventData.ProcessReply;
import dev.stayline.protocol.event.EventData.ProcessStderr;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProcessOperations.PassThrough;
import dev.stayline.protocol.operation.ProcessOperations.PassedBack;
import dev.stayline.protocol.operation.ProcessOperations.ProcessStarted;
import dev.stayline.protocol.operation.ProcessOperations.StartProcess;
import dev.stayline.protocol.operation.ProcessOperations.WriteLine;
import dev.stayline.protocol.rpc.Envelope;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.text.Excerpt;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.StringNode;

/**
 * The part of a session that is a raw process. It passes lines both ways unchanged, and reads those
 * that are ACP only to know who waits for what.
 */
public final class RawProcess {
  private static final int MAX_TRACKED = 1024;
  private static final JsonNode OWN_ID = StringNode.valueOf("stayline/initialize");
  private static final String INITIALIZE = "initialize";

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Lifecycle lifecycle;

  /** Who waits in {@code process.call}. Not stored: after a restart the reply is an event alone. */
  private final Map<String, CompletableFuture<JsonNode>> callers = new HashMap<>();

  public RawProcess(SessionCheckpoint checkpoint, Ledger ledger, Lifecycle lifecycle) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.lifecycle = lifecycle;
  }

  /** Starts a process under this id, for the first time or after an earlier one has ended. */
  public CompletableFuture<ProcessStarted> start(StartProcess request, String by) {
    if (checkpoint.raw == null || checkpoint.process != null) {
      throw ErrorCode.ALREADY_EXISTS.because("The id '%s' is in use", request.processId());
    }
    long after = ledger.lastSeq();
    checkpoint.raw = new RawCheckpoint();
    checkpoint.raw.deviceId = by;
    checkpoint.closed = false;
    lifecycle.startBare();
    ledger.add(new ProcessLaunched(request.owner()), by);
    if (!Boolean.TRUE.equals(request.handshake())) {
      return completedFuture(new ProcessStarted(after, null));
    }
    send(
        new String(
            RpcMessage.request(OWN_ID, INITIALIZE, Handshake.offer(Handshake.NEWEST).params()),
            UTF_8),
        RawCheckpoint.Asker.GATEWAY,
        by);
    return expect(OWN_ID).thenApply(result -> new ProcessStarted(after, result));
  }

  public void write(WriteLine request, String by) {
    requireOwner(by);
    // An id can be started again, and its new process has been sent nothing.
    String submissionId =
        request.submissionId() == null
            ? null
            : requireNonNull(checkpoint.process).id + "/" + request.submissionId();
    if (submissionId == null || ledger.submission(submissionId).isEmpty()) {
      send(request.line(), RawCheckpoint.Asker.WRITER, by);
      if (submissionId != null) {
        ledger.addSubmission(submissionId, ledger.lastSeq());
      }
    }
  }

  public CompletableFuture<PassedBack> call(PassThrough request, String by) {
    requireOwner(by);
    Object params = requireNonNullElse(request.params(), Json.object());
    JsonNode id = request.id();
    if (id == null) {
      send(
          new String(RpcMessage.notification(request.method(), params), UTF_8),
          RawCheckpoint.Asker.CALLER,
          by);
      return completedFuture(new PassedBack(null));
    }
    JsonNode known = raw().initialized;
    if (known != null && request.method().equals(INITIALIZE)) {
      return completedFuture(new PassedBack(known));
    }
    send(
        new String(RpcMessage.request(id, request.method(), params), UTF_8),
        RawCheckpoint.Asker.CALLER,
        by);
    return expect(id).thenApply(PassedBack::new);
  }

  public CompletableFuture<None> stop(String by) {
    requireOwner(by);
    lifecycle.stop(AgentProcess.Stop.CLOSED, by);
    return lifecycle.whenExited();
  }

  public void adopt(String by) {
    requireOwner(checkpoint.raw != null ? checkpoint.raw.deviceId : by);
    raw().deviceId = by;
  }

  private void requireOwner(String deviceId) {
    if (checkpoint.raw == null
        || checkpoint.process == null
        || !checkpoint.raw.deviceId.equals(deviceId)) {
      throw ErrorCode.NOT_OWNED.because("This device has no running raw process with that id");
    }
  }

  private CompletableFuture<JsonNode> expect(JsonNode id) {
    return callers.computeIfAbsent(id.toString(), _ -> new CompletableFuture<>());
  }

  private void send(String line, RawCheckpoint.Asker asker, String by) {
    RawCheckpoint raw = raw();
    JsonNode json = treeOf(line);
    RpcMessage message = RpcMessage.of(json).orElse(null);
    String sessionId = Json.text(json.path("params"), "sessionId");
    if (message instanceof RpcMessage.Request request) {
      requireUnused(request.id(), asker);
      boolean again =
          request.method().equals(INITIALIZE) && (raw.initialized != null || isInitializing());
      long inputEnd = again ? 0 : ledger.send(line.getBytes(UTF_8));
      raw.unanswered.put(
          request.id().toString(),
          new RawCheckpoint.Unanswered(request.id(), request.method(), sessionId, asker, inputEnd));
      if (again && raw.initialized != null) {
        answerHeld(Json.object().set("result", raw.initialized));
      }
    } else {
      ledger.send(line.getBytes(UTF_8));
      sessionId = json.has("method") ? sessionId : raw.questions.remove(json.path("id").toString());
    }
    // Lines that name no session include those that log in, and MCP servers hold secrets too.
    if (sessionId != null) {
      boolean secrets = !json.at("/params/mcpServers").isEmpty();
      if (secrets) {
        json.path("params").asObject().remove("mcpServers");
      }
      ledger.add(new ProcessInput(secrets ? json.toString() : line, sessionId), by);
    }
  }

  private void requireUnused(JsonNode id, RawCheckpoint.Asker asker) {
    if (raw().unanswered.containsKey(id.toString())
        || (id.equals(OWN_ID) && asker != RawCheckpoint.Asker.GATEWAY)) {
      throw ErrorCode.INVALID_PARAMS.because(
          "The id %s is that of a request that has no reply yet", Excerpt.of(id.toString(), 64));
    }
    if (raw().unanswered.size() >= MAX_TRACKED) {
      throw ErrorCode.QUEUE_FULL.because(
          "The process has left %d requests unanswered", MAX_TRACKED);
    }
  }

  private boolean isInitializing() {
    return raw().unanswered.values().stream().anyMatch(call -> call.method().equals(INITIALIZE));
  }

  public void heard(String line) {
    RawCheckpoint raw = raw();
    JsonNode json = treeOf(line);
    if (json.isMissingNode() && endedCallPastLimit(line)) {
      return;
    }
    JsonNode params = json.path("params");
    RawCheckpoint.Unanswered call =
        json.has("method") || RpcMessage.of(json).isEmpty()
            ? null
            : raw.unanswered.remove(json.path("id").toString());
    if (call != null) {
      replied(call, json, line);
      return;
    }
    String sessionId = Json.text(params, "sessionId");
    String method = Json.text(json, "method", "");
    if (method.equals(RpcMessage.CANCEL)) {
      raw.questions.remove(params.path("requestId").toString());
    } else if (sessionId != null
        && (method.equals(Questions.PERMISSION) || method.equals(Questions.ELICITATION))
        && raw.questions.size() < MAX_TRACKED) {
      raw.questions.put(json.path("id").toString(), sessionId);
    } else if (sessionId != null
        && "state_update".equals(Json.text(params.path("update"), Update.KIND))) {
      raw.sessions.replace(
          sessionId,
          Json.text(params.path("update"), "state", "").matches("running|requires_action"));
    }
    ledger.add(new ProcessOutput(line, sessionId));
  }

  /** Its owner never sees a line that is skipped, so the gateway answers in the owner's place. */
  public void skipped(AgentLine.PastLimit line) {
    ledger.add(new AgentDiagnostic(line.failure().message()));
    line.answer().ifPresent(ledger::send);
    endCall(line, null);
  }

  /** A line that is too deep or too wide to parse is passed on, but may be a reply that is due. */
  private boolean endedCallPastLimit(String line) {
    try {
      if (line.stripLeading().startsWith("{")) {
        var _ = Json.INBOUND.readTree(line);
      }
      return false;
    } catch (JacksonException e) {
      byte[] bytes = line.getBytes(UTF_8);
      return Json.limitBrokenIn(e)
          .map(why ->
              endCall(new AgentLine.PastLimit(Envelope.of(bytes, 0, bytes.length), why), line))
          .orElse(false);
    }
  }

  /**
   * Fails the call that a line replies to. One who wrote the request gets the line, if it is here.
   */
  private boolean endCall(AgentLine.PastLimit reply, @Nullable String line) {
    RawCheckpoint.Unanswered call =
        reply.repliesTo().map(id -> raw().unanswered.remove(id.toString())).orElse(null);
    if (call != null) {
      String error =
          new String(
              RpcMessage.refusal(
                  call.id(), RpcErrors.encode(reply.failure(), RpcErrors.INTERNAL_ERROR)),
              UTF_8);
      replied(
          call,
          treeOf(error),
          line != null && call.asker() == RawCheckpoint.Asker.WRITER ? line : error);
    }
    return call != null;
  }

  private void replied(RawCheckpoint.Unanswered call, JsonNode reply, String line) {
    RawCheckpoint raw = raw();
    AgentProcess process = requireNonNull(checkpoint.process);
    process.inputRead = Math.max(process.inputRead, call.inputEnd());
    String sessionId =
        requireNonNullElse(
            Json.text(reply.path("result"), "sessionId"), requireNonNullElse(call.sessionId(), ""));
    boolean succeeded = !reply.hasNonNull("error");
    if (succeeded && call.method().matches("session/(close|delete)")) {
      raw.sessions.remove(sessionId);
    } else if (succeeded && !sessionId.isEmpty() && raw.sessions.size() < MAX_TRACKED) {
      raw.sessions.putIfAbsent(sessionId, false);
    }
    switch (call.asker()) {
      case WRITER -> ledger.add(new ProcessOutput(line, sessionId.isEmpty() ? null : sessionId));
      case CALLER -> ledger.add(new ProcessReply(line, sessionId.isEmpty() ? null : sessionId));
      case GATEWAY -> {}
    }
    CompletableFuture<JsonNode> caller = callers.remove(call.id().toString());
    if (caller != null) {
      JsonNode error = reply.path("error");
      var _ =
          succeeded
              ? caller.complete(reply.path("result"))
              : caller.completeExceptionally(
                  new StaylineException(
                      new Failure(
                          ErrorCode.AGENT_ERROR.code(), Json.text(error, "message", ""), error)));
    }
    if (call.method().equals(INITIALIZE) && call.inputEnd() > 0) {
      raw.initialized = succeeded ? reply.path("result") : null;
      answerHeld(reply);
    }
  }

  /** Gives each repeated {@code initialize} the outcome of the one that the agent was sent. */
  private void answerHeld(JsonNode outcome) {
    for (RawCheckpoint.Unanswered held :
        raw().unanswered.values().stream().filter(call -> call.inputEnd() == 0).toList()) {
      raw().unanswered.remove(held.id().toString());
      JsonNode reply = outcome.deepCopy().asObject().put("jsonrpc", "2.0").set("id", held.id());
      replied(held, reply, reply.toString());
    }
  }

  public void heardOnStderr(Spool.Stderr piece) {
    ledger.add(new ProcessStderr(piece.text(), piece.start() - raw().stderrOffset));
    raw().stderrOffset = piece.end();
  }

  /** A raw process is not replaced. Its id is closed until it is started again. */
  public void exited(@Nullable Failure failure) {
    Failure why =
        requireNonNullElse(
            failure,
            ErrorCode.AGENT_EXITED.because("The process was stopped before it replied").failure());
    callers.values().forEach(caller -> caller.completeExceptionally(new StaylineException(why)));
    callers.clear();
    checkpoint.closed = true;
  }

  private RawCheckpoint raw() {
    return requireNonNull(checkpoint.raw);
  }

  private static JsonNode treeOf(String line) {
    try {
      return line.stripLeading().startsWith("{")
          ? Json.INBOUND.readTree(line)
          : MissingNode.getInstance();
    } catch (JacksonException notAcp) {
      return MissingNode.getInstance();
    }
  }
}
