package dev.stayline.core.session.process;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.acp.AgentCall;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.AgentCalled;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AgentOperations.AgentReply;
import dev.stayline.protocol.operation.AgentOperations.CallAgent;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Passes extension methods to the agent, and its replies back. */
public final class Extensions {
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;

  /** Who waits for each call, by its ticket. Not stored: after a restart nobody does. */
  private final Map<String, CompletableFuture<AgentReply>> callers = new HashMap<>();

  private final Set<String> awaitingAgent = new HashSet<>();

  public Extensions(SessionCheckpoint checkpoint, Ledger ledger) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
  }

  /** Sends a call once the agent is {@code ready}, unless its ticket has been withdrawn by then. */
  public CompletableFuture<AgentReply> call(
      CallAgent request, String ticket, String by, CompletableFuture<None> ready) {
    awaitingAgent.add(ticket);
    return ready
        .thenCompose(_ ->
            awaitingAgent.contains(ticket)
                ? send(request, ticket, by)
                : failedFuture(new CancellationException()))
        .whenComplete((_, _) -> awaitingAgent.remove(ticket));
  }

  private CompletableFuture<AgentReply> send(CallAgent request, String ticket, String by) {
    boolean notification = Boolean.TRUE.equals(request.notification());
    if (!notification) {
      requireNonNull(checkpoint.process).requireRoomForCall();
    }
    JsonNode params =
        request.params() == null || request.params().isNull() ? Json.object() : request.params();
    if (params.has("sessionId")) {
      params = params.deepCopy().asObject().put("sessionId", checkpoint.agentSessionId);
    }
    // The parameters may hold secrets, so they appear in no event.
    ledger.add(new AgentCalled(request.method()), by);
    if (notification) {
      ledger.send(RpcMessage.notification(request.method(), params));
      return completedFuture(new AgentReply(null));
    }
    ledger.call(
        new AgentCall(request.method(), params), AgentProcess.Purpose.EXTENSION, ticket, null);
    return callers.computeIfAbsent(ticket, _ -> new CompletableFuture<>());
  }

  public void replied(AgentProcess.Call call, JsonNode result) {
    callerOf(call.subject()).complete(new AgentReply(result));
  }

  public void refused(AgentProcess.Call call, Failure failure) {
    callerOf(call.subject()).completeExceptionally(new StaylineException(failure));
  }

  /** Tells the agent, and forgets the call, so that one that is never answered takes no room. */
  public void withdraw(String ticket) {
    awaitingAgent.remove(ticket);
    callerOf(ticket).cancel(false);
    if (checkpoint.process != null) {
      Map<Long, AgentProcess.Call> calls = checkpoint.process.calls;
      calls.keySet().stream()
          .filter(id -> ticket.equals(requireNonNull(calls.get(id)).subject()))
          .findFirst()
          .ifPresent(id -> {
            calls.remove(id);
            ledger.send(RpcMessage.notification(RpcMessage.CANCEL, Map.of("requestId", id)));
          });
    }
  }

  public void processEnded() {
    List.copyOf(callers.keySet())
        .forEach(ticket ->
            callerOf(ticket)
                .completeExceptionally(
                    ErrorCode.AGENT_EXITED.because("The agent ended before it had answered")));
  }

  private CompletableFuture<AgentReply> callerOf(@Nullable String ticket) {
    return requireNonNullElseGet(callers.remove(ticket), CompletableFuture::new);
  }
}
