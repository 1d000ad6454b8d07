package dev.stayline.core.session.turn;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.policy.Decision;
import dev.stayline.core.policy.Policy;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.Marks;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.acp.HookCalls;
import dev.stayline.ground.acp.Questions;
import dev.stayline.ground.acp.ToolUse;
import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.text.Durations;
import dev.stayline.protocol.text.Excerpt;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The agent's open questions. Each is resolved exactly once, and the first answer wins. */
public final class Requests {
  private static final Pattern ID = Pattern.compile("r(\\d{1,18})");

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final AskedCalls calls;
  private final Refusals refusals;
  private final SessionEnvironment environment;
  private final int maxOpen;

  public Requests(SessionCheckpoint checkpoint, Ledger ledger, SessionEnvironment environment) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.calls = new AskedCalls(checkpoint, ledger);
    this.refusals = new Refusals(checkpoint, ledger);
    this.environment = environment;
    this.maxOpen = environment.limits().amount(Limit.OPEN_REQUESTS);
  }

  /** Takes a request from the agent. Whatever is no question for the user is refused at once. */
  public void asked(RpcMessage.Request call) {
    RequestOpened question = read(call.method(), call.params()).orElse(null);
    if (question == null) {
      ledger.add(
          new EventData.RequestRefused(
              call.method(), call.params().isMissingNode() ? null : call.params()));
      refuse(
          call,
          ErrorCode.UNKNOWN_METHOD.because("Method not found: %s", Excerpt.of(call.method(), 100)));
    } else if (isFull()) {
      refuse(
          call,
          ErrorCode.QUEUE_FULL.because("%d requests are waiting for the user already", maxOpen));
    } else if (isStopping()) {
      open(call.id(), question, false);
      cancelAll(null);
    } else if (question.kind() == RequestOpened.Kind.PERMISSION) {
      judge(call.id(), question, calls.read(question.params()), false);
    } else {
      open(call.id(), question, false);
    }
  }

  /** Takes a question from the agent's hook. It leaves no event unless a rule touches the call. */
  public void askedByHook(String id, byte[] call) {
    JsonNode params =
        HookCalls.asRequest(requireNonNullElse(checkpoint.agentSessionId, ""), id, call);
    RequestOpened question = read(Questions.PERMISSION, params).orElseThrow();
    if (isFull() || isStopping()) {
      asking().answers.put(id, HookCalls.refusal("The user cannot be asked about this call now."));
    } else {
      judge(Json.tree(id), question, AskedCalls.alone(params), true);
    }
  }

  public boolean isOpenForHook(String id) {
    return checkpoint.requests.stream()
        .anyMatch(request -> request.fromHook() && request.callId().stringValue().equals(id));
  }

  public boolean isOfHook(String requestId) {
    return checkpoint.requests.stream()
        .anyMatch(request -> request.fromHook() && request.requestId().equals(requestId));
  }

  /** Withdraws the hook's requests whose scripts have gone. */
  public void keepOfHook(List<String> ids) {
    for (SessionCheckpoint.Request request : List.copyOf(checkpoint.requests)) {
      if (request.fromHook() && !ids.contains(request.callId().stringValue())) {
        resolve(request, new RequestResolved(request.requestId(), "withdrawn", null, null), null);
      }
    }
  }

  private Optional<RequestOpened> read(String method, JsonNode params) {
    // First, since a request's id is the number of its event.
    DeviceWork.dropRevokedRules(checkpoint, ledger, environment);
    return Questions.read("r" + (ledger.lastSeq() + 1), method, params);
  }

  private boolean isFull() {
    if (checkpoint.requests.size() >= maxOpen) {
      ledger.add(
          new AgentDiagnostic(
              "A request was refused, because %d are open already".formatted(maxOpen)));
    }
    return checkpoint.requests.size() >= maxOpen;
  }

  private boolean isStopping() {
    return (checkpoint.turn != null
            && (checkpoint.turn.cancelling || checkpoint.turn.stoppedToTell))
        || requireNonNull(checkpoint.process).stop != null
        // A login that has lapsed is an owner's to renew, and whoever waits for this start would
        // never see the question.
        || checkpoint.process.calls.values().stream()
            .anyMatch(own -> own.purpose() == AgentProcess.Purpose.LOGIN);
  }

  private AgentProcess.Asking asking() {
    return requireNonNull(checkpoint.process).asking;
  }

  private SessionCheckpoint.Request open(
      JsonNode callId, RequestOpened question, boolean fromHook) {
    checkpoint.requests.add(
        new SessionCheckpoint.Request(
            question.requestId(),
            ledger.add(question),
            callId,
            question.kind(),
            question.options(),
            fromHook,
            environment.time().wallMillis(),
            Excerpt.of(question.subject(), 120)));
    return checkpoint.requests.getLast();
  }

  /**
   * A rule answers for this once, so that the agent goes on asking and a changed rule takes effect.
   */
  private void judge(
      JsonNode callId, RequestOpened question, AskedCalls.Asked wanted, boolean fromHook) {
    String about = wanted.use().summary();
    Decision decision =
        environment
            .policy()
            .decide(
                checkpoint.rules,
                new Policy.Request(
                    wanted.use(),
                    wanted.updates(),
                    ledger.summary().sessionId(),
                    checkpoint.origin.cwd(),
                    checkpoint.repository));
    Rule.PlacedRule rule = decision.rule();
    boolean denied = rule != null && rule.rule().restricts();
    if (fromHook && !denied && !decision.needsPerson()) {
      asking().answers.put(callId.stringValue(), "");
      return;
    }
    boolean justAllowed = !fromHook && fingerprintOf(wanted.use()).equals(asking().allowed);
    RequestOpened.Answer option =
        optionOf(question.options(), denied ? "reject_once" : "allow_once");
    asking().allowed = null;
    if (!denied && ((rule == null && !justAllowed) || option == null || !wanted.whole())) {
      open(callId, question.with(about, null), fromHook);
      return;
    }
    JsonNode result =
        option == null
            ? Questions.cancelled(question.kind())
            : Questions.selected(option.optionId());
    answer(
        open(callId, question.with(about, true), fromHook),
        new RequestResolved(question.requestId(), "answered", option, result, rule, null),
        RequestResolved.BY_POLICY);
  }

  /** Two requests have the same only if they run the same command, or name the same files. */
  private static String fingerprintOf(ToolUse use) {
    return use.command() == null && use.paths().isEmpty()
        ? ""
        : Chain.hash(
            Json.bytes(
                List.of(
                    use.kind(),
                    String.valueOf(use.extraAccess()),
                    use.command() != null ? use.command() : use.paths())));
  }

  private static RequestOpened.@Nullable Answer optionOf(
      List<RequestOpened.Answer> options, String kind) {
    return options.stream().filter(each -> each.kind().equals(kind)).findFirst().orElse(null);
  }

  private void answer(SessionCheckpoint.Request request, RequestResolved resolution, String by) {
    RequestOpened question = (RequestOpened) ledger.recall(request.seq());
    String asked = question.subject();
    boolean allowed = resolution.option() != null && resolution.option().kind().startsWith("allow");
    if (request.fromHook()) {
      asking()
          .answers
          .put(
              request.callId().stringValue(),
              allowed ? "" : HookCalls.refusal(Refusals.reasonFor(resolution, asked, by)));
      String fingerprint = allowed ? fingerprintOf(AskedCalls.alone(question.params()).use()) : "";
      asking().allowed = fingerprint.isEmpty() ? null : fingerprint;
    } else if (checkpoint.process != null) {
      // With no process, it was the gateway that asked.
      ledger.send(RpcMessage.result(request.callId(), requireNonNull(resolution.result())));
    }
    resolve(request, resolution, by);
    ledger.audit(
        "request.answered",
        by,
        "%s: %s%s"
            .formatted(
                resolution.verdict(),
                asked,
                resolution.rule() == null ? "" : " (" + resolution.rule() + ")"));
    if (!request.fromHook()
        && checkpoint.process != null
        && !allowed
        && (resolution.rule() != null || resolution.message() != null)) {
      refusals.note(resolution, asked, by);
      if (checkpoint.turn != null && checkpoint.turn.stoppedToTell) {
        cancelAll(by);
      }
    }
  }

  private void refuse(RpcMessage.Request call, StaylineException why) {
    ledger.send(
        RpcMessage.refusal(call.id(), RpcErrors.encode(why.failure(), RpcErrors.INTERNAL_ERROR)));
  }

  /** Returns the option that was chosen, if the request has options. */
  public RequestOpened.@Nullable Answer respond(Respond answer, String by) {
    SessionCheckpoint.Request request = find(answer.requestId());
    RequestOpened.Answer refusal = optionOf(request.options(), "reject_once");
    String optionId =
        answer.optionId() != null || answer.result() != null || refusal == null
            ? answer.optionId()
            : refusal.optionId();
    JsonNode result =
        optionId != null
            ? Questions.selected(optionId)
            : requireNonNullElse(answer.result(), Questions.cancelled(request.kind()));
    RequestOpened.Answer option = Questions.check(request.kind(), request.options(), result);
    if (answer.message() != null
        && (option != null
            ? option.kind().startsWith("allow")
            : "accept".equals(Json.text(result, "action")))) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A 'message' goes with a refusal. To add to an approval, send a prompt");
    }
    answer(
        request,
        new RequestResolved(
            request.requestId(), "answered", option, result, null, answer.message()),
        by);
    return option;
  }

  /** Denies a request that nobody has answered in time. */
  public void expire(SessionCheckpoint.Request request, Duration waited) {
    String message = "Nobody answered within %s.".formatted(Durations.inWords(waited));
    JsonNode declined =
        request.kind() == RequestOpened.Kind.ELICITATION
            ? Json.object().put("action", "decline")
            : null;
    var _ =
        respond(
            new Respond(ledger.summary().sessionId(), request.requestId(), null, declined, message),
            EventData.BY_GATEWAY);
  }

  /** Returns what an open request for permission would do. */
  public ToolUse useOf(String requestId) {
    SessionCheckpoint.Request request = find(requestId);
    RequestOpened question = (RequestOpened) ledger.recall(request.seq());
    return (request.fromHook()
            ? AskedCalls.alone(question.params())
            : calls.read(question.params()))
        .use();
  }

  private SessionCheckpoint.Request find(String requestId) {
    return checkpoint.requests.stream()
        .filter(open -> open.requestId().equals(requestId))
        .findFirst()
        .orElseThrow(() -> notOpen(requestId));
  }

  private StaylineException notOpen(String requestId) {
    Matcher id = ID.matcher(requestId);
    return id.matches() && ledger.recall(Long.parseLong(id.group(1))) instanceof RequestOpened
        ? ErrorCode.ALREADY_ANSWERED.because(
            "The request %s has been answered or withdrawn already", requestId)
        : ErrorCode.NOT_FOUND.because(
            "This session has no request '%s'; session.get lists the open ones",
            Excerpt.of(requestId, 64));
  }

  public void cancelAll(@Nullable String by) {
    for (SessionCheckpoint.Request request : List.copyOf(checkpoint.requests)) {
      JsonNode result = Questions.cancelled(request.kind());
      if (request.fromHook()) {
        asking()
            .answers
            .put(
                request.callId().stringValue(),
                HookCalls.refusal("The user has cancelled this call."));
      } else if (checkpoint.process != null) {
        ledger.send(RpcMessage.result(request.callId(), result));
      }
      resolve(request, new RequestResolved(request.requestId(), "cancelled", null, result), by);
    }
  }

  /** The agent needs the answer no more. JSON-RPC still owes it a reply. */
  public void withdrawn(JsonNode callId) {
    for (SessionCheckpoint.Request request : List.copyOf(checkpoint.requests)) {
      if (!request.fromHook() && request.callId().toString().equals(callId.toString())) {
        ledger.send(
            RpcMessage.refusal(
                request.callId(),
                RpcErrors.encode(ErrorCode.CANCELLED.because("Request cancelled").failure())));
        resolve(request, new RequestResolved(request.requestId(), "withdrawn", null, null), null);
      }
    }
  }

  /** The process that asked is gone. */
  public void abandonAll() {
    for (SessionCheckpoint.Request request : List.copyOf(checkpoint.requests)) {
      resolve(request, new RequestResolved(request.requestId(), "interrupted", null, null), null);
    }
  }

  private void resolve(
      SessionCheckpoint.Request request, RequestResolved resolution, @Nullable String by) {
    checkpoint.requests.remove(request);
    long seq = ledger.add(resolution, by);
    if (resolution.rule() == null && resolution.verdict().matches("denied.*|accepted|declined")) {
      ledger.addSubmission(Marks.DECISION.of(seq), seq);
    }
  }
}
