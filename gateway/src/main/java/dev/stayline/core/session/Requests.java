package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.policy.Policy;
import dev.stayline.ground.acp.Questions;
import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The agent's open questions. Each is resolved exactly once, and the first answer wins. */
final class Requests {
  private static final Pattern ID = Pattern.compile("r(\\d{1,18})");

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final AskedCalls calls;
  private final SessionEnvironment environment;
  private final int maxOpen;

  Requests(SessionCheckpoint checkpoint, Ledger ledger, SessionEnvironment environment) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.calls = new AskedCalls(checkpoint, ledger);
    this.environment = environment;
    this.maxOpen = environment.limits().amount(Limit.OPEN_REQUESTS);
  }

  /** Takes a request from the agent. Whatever is no question for the user is refused at once. */
  void asked(RpcMessage.Request call) {
    // First, since a request's id is the number of its event.
    DeviceWork.dropRevokedRules(checkpoint, ledger, environment);
    RequestOpened question =
        Questions.read("r" + (ledger.lastSeq() + 1), call.method(), call.params()).orElse(null);
    if (question == null) {
      refuse(
          call,
          ErrorCode.UNKNOWN_METHOD.because(
              "Method not found: %s", Content.excerpt(call.method(), 100)));
    } else if (checkpoint.requests.size() >= maxOpen) {
      ledger.add(
          new AgentDiagnostic(
              "A request was refused, because %d are open already".formatted(maxOpen)));
      refuse(
          call,
          ErrorCode.QUEUE_FULL.because("%d requests are waiting for the user already", maxOpen));
    } else if ((checkpoint.turn != null && checkpoint.turn.cancelling)
        || requireNonNull(checkpoint.process).stop != null
        // A login that has lapsed is an owner's to renew, and whoever waits for this start would
        // never see the question.
        || checkpoint.process.calls.values().stream()
            .anyMatch(own -> own.purpose() == SessionCheckpoint.Purpose.LOGIN)) {
      open(call, question);
      cancelAll(null);
    } else if (question.kind() == RequestOpened.Kind.PERMISSION) {
      AskedCalls.Asked wanted = calls.read(question.params());
      RequestOpened described = question.with(wanted.use().summary(), null);
      if (!settleByRule(call, described, wanted)) {
        open(call, described);
      }
    } else {
      open(call, question);
    }
  }

  private SessionCheckpoint.Request open(RpcMessage.Request call, RequestOpened question) {
    checkpoint.requests.add(
        new SessionCheckpoint.Request(
            question.requestId(),
            ledger.add(question),
            call.id(),
            question.kind(),
            question.options()));
    return checkpoint.requests.getLast();
  }

  /**
   * A rule answers for this once, so that the agent goes on asking and a changed rule takes effect.
   */
  private boolean settleByRule(
      RpcMessage.Request call, RequestOpened question, AskedCalls.Asked wanted) {
    Policy.Request judged =
        new Policy.Request(
            wanted.use(), wanted.updates(), ledger.summary().sessionId(), checkpoint.origin.cwd());
    Rule.PlacedRule rule = environment.policy().decide(checkpoint.rules, judged).orElse(null);
    if (rule == null) {
      return false;
    }
    boolean allow = rule.rule().action() == Rule.Action.ALLOW;
    RequestOpened.Answer option =
        question.options().stream()
            .filter(each -> each.kind().equals(allow ? "allow_once" : "reject_once"))
            .findFirst()
            .orElse(null);
    if (allow && (option == null || !wanted.whole())) {
      return false;
    }
    SessionCheckpoint.Request request = open(call, question.with(question.about(), true));
    JsonNode result =
        option == null
            ? Questions.cancelled(question.kind())
            : Questions.selected(option.optionId());
    answer(
        request,
        new RequestResolved(request.requestId(), "answered", option, result, rule),
        RequestResolved.BY_POLICY);
    return true;
  }

  private void answer(SessionCheckpoint.Request request, RequestResolved resolution, String by) {
    String asked =
        ledger.recall(request.seq()) instanceof RequestOpened question
            ? question.subject()
            : request.requestId();
    ledger.send(RpcMessage.result(request.callId(), requireNonNull(resolution.result())));
    resolve(request, resolution, by);
    ledger.audit(
        "request.answered",
        by,
        "%s: %s%s"
            .formatted(
                resolution.verdict(),
                asked,
                resolution.rule() == null ? "" : " (" + resolution.rule() + ")"));
  }

  private void refuse(RpcMessage.Request call, StaylineException why) {
    ledger.send(
        RpcMessage.refusal(call.id(), RpcErrors.encode(why.failure(), RpcErrors.INTERNAL_ERROR)));
  }

  void respond(Respond answer, String by) {
    SessionCheckpoint.Request request =
        checkpoint.requests.stream()
            .filter(open -> open.requestId().equals(answer.requestId()))
            .findFirst()
            .orElseThrow(() -> notOpen(answer.requestId()));
    JsonNode result =
        answer.optionId() != null
            ? Questions.selected(answer.optionId())
            : requireNonNull(answer.result());
    RequestOpened.Answer option = Questions.check(request.kind(), request.options(), result);
    answer(request, new RequestResolved(request.requestId(), "answered", option, result), by);
  }

  private StaylineException notOpen(String requestId) {
    Matcher id = ID.matcher(requestId);
    return id.matches() && ledger.recall(Long.parseLong(id.group(1))) instanceof RequestOpened
        ? ErrorCode.ALREADY_ANSWERED.because(
            "The request %s has been answered or withdrawn already", requestId)
        : ErrorCode.NOT_FOUND.because(
            "This session has no request '%s'; session.get lists the open ones",
            Content.excerpt(requestId, 64));
  }

  void cancelAll(@Nullable String by) {
    for (SessionCheckpoint.Request request : List.copyOf(checkpoint.requests)) {
      JsonNode result = Questions.cancelled(request.kind());
      ledger.send(RpcMessage.result(request.callId(), result));
      resolve(request, new RequestResolved(request.requestId(), "cancelled", null, result), by);
    }
  }

  /** The agent needs the answer no more. JSON-RPC still owes it a reply. */
  void withdrawn(JsonNode callId) {
    for (SessionCheckpoint.Request request : List.copyOf(checkpoint.requests)) {
      if (request.callId().toString().equals(callId.toString())) {
        ledger.send(
            RpcMessage.refusal(
                request.callId(),
                RpcErrors.encode(ErrorCode.CANCELLED.because("Request cancelled").failure())));
        resolve(request, new RequestResolved(request.requestId(), "withdrawn", null, null), null);
      }
    }
  }

  /** The process that asked is gone. */
  void abandonAll() {
    for (SessionCheckpoint.Request request : List.copyOf(checkpoint.requests)) {
      resolve(request, new RequestResolved(request.requestId(), "interrupted", null, null), null);
    }
  }

  private void resolve(
      SessionCheckpoint.Request request, RequestResolved resolution, @Nullable String by) {
    checkpoint.requests.remove(request);
    ledger.add(resolution, by);
  }
}
