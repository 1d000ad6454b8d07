package dev.stayline.door.acp;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.agent.AgentProbe;
import dev.stayline.door.link.AcpConnection;
import dev.stayline.door.link.Caller;
import dev.stayline.ground.acp.Questions;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.AgentOperations;
import dev.stayline.protocol.operation.AgentOperations.LogIn;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A client's attempts to log its agent in, and the questions that the agent asks on the way. */
final class Logins implements AgentProbe.User {
  /** The client's request, to which the agent's questions are tied. */
  private record Attempt(JsonNode requestId, AcpFormat format) {}

  private final AcpConnection wire;
  private final Upstream gateway;
  private final Map<String, CompletableFuture<JsonNode>> asked = new HashMap<>();
  private @Nullable Attempt current;
  private int calls;

  Logins(AcpConnection wire, Upstream gateway) {
    this.wire = wire;
    this.gateway = gateway;
  }

  CompletableFuture<None> logIn(
      LogIn request, JsonNode requestId, AcpFormat format, CompletableFuture<None> withdrawn) {
    withdrawQuestions();
    current = new Attempt(requestId, format);
    return gateway
        .call(AgentOperations.LOG_IN, () -> request, Caller.Repeat.NEVER, withdrawn)
        .whenCompleteAsync(
            (_, _) -> {
              if (current != null && current.requestId().equals(requestId)) {
                current = null;
                withdrawQuestions();
              }
            },
            wire.thread());
  }

  private void withdrawQuestions() {
    asked.forEach((callId, answer) -> {
      answer.cancel(false);
      wire.send(null, RpcMessage.notification(RpcMessage.CANCEL, Map.of("requestId", callId)));
    });
    asked.clear();
  }

  @Override
  public CompletableFuture<JsonNode> ask(String method, JsonNode params) {
    if (current == null
        || !method.equals(Questions.ELICITATION)
        || !current.format().abilities().canShow(params)) {
      return AgentProbe.NOBODY.ask(method, params);
    }
    String callId = "/login/" + ++calls;
    wire.send(
        null,
        RpcMessage.request(
            callId,
            method,
            current.format().elicitation(params).set("requestId", current.requestId())));
    return asked.computeIfAbsent(callId, _ -> new CompletableFuture<>());
  }

  @Override
  public void tell(String method, JsonNode params) {
    if (current != null
        && method.equals(Questions.ELICITATION_COMPLETE)
        && current.format().abilities().showsLinks()) {
      wire.send(null, RpcMessage.notification(method, params));
    }
  }

  void answered(String callId, @Nullable JsonNode result) {
    Optional.ofNullable(asked.remove(callId))
        .ifPresent(answer ->
            answer.complete(
                requireNonNullElse(result, Questions.cancelled(RequestOpened.Kind.ELICITATION))));
  }
}
