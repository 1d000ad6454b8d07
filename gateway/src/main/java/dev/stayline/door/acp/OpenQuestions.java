package dev.stayline.door.acp;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.door.link.AcpConnection;
import dev.stayline.ground.acp.Questions;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One session's open requests, as they are put to one ACP client. It belongs to the connection's
 * thread.
 */
final class OpenQuestions {
  /** Bounded, since a program that answers wrongly would do so for ever. */
  private static final int MAX_ATTEMPTS = 3;

  private static final int PATIENCE_SECONDS = 600;

  /** A request that has been put to this client, with the id of the call, and how often. */
  private record Asked(RequestOpened request, String callId, int attempt) {}

  private final String sessionId;
  private final AcpConnection wire;
  private final Upstream gateway;
  private final AcpFormat format;
  private final Set<String> open = new HashSet<>();
  private final Map<String, Asked> asked = new HashMap<>();
  private boolean driving;

  OpenQuestions(String sessionId, AcpConnection wire, Upstream gateway, AcpFormat format) {
    this.sessionId = sessionId;
    this.wire = wire;
    this.gateway = gateway;
    this.format = format;
  }

  /** Starts afresh. A client that does not drive is asked nothing. */
  void reset(boolean driving) {
    withdrawAll();
    this.driving = driving;
  }

  void ask(RequestOpened request) {
    if (driving
        && (request.kind() == RequestOpened.Kind.PERMISSION
            || format.abilities().canShow(request.params()))) {
      open.add(request.requestId());
      put(request, 1);
    }
  }

  private void put(RequestOpened request, int attempt) {
    // Random, so that a late answer to a session that was closed and opened again fits no new
    // request.
    String callId = sessionId + "/" + Ids.next();
    asked.put(request.requestId(), new Asked(request, callId, attempt));
    boolean permission = request.kind() == RequestOpened.Kind.PERMISSION;
    ObjectNode params =
        permission ? format.permission(request) : format.elicitation(request.params());
    wire.send(
        sessionId,
        RpcMessage.request(
            callId,
            permission ? Questions.PERMISSION : Questions.ELICITATION,
            params.put("sessionId", sessionId)));
  }

  void ignoreAnswers() {
    asked.clear();
  }

  /**
   * Passes on the client's result, and puts the request again if that does not settle it.
   *
   * @param othersTurn whether the client only waits behind another's turn, which its cancel must
   *     leave alone
   */
  void answered(String callId, @Nullable JsonNode result, boolean othersTurn) {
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
    if (result == null
        || result.isNull()
        || (othersTurn && result.equals(Questions.cancelled(request.kind())))) {
      return;
    }
    pass(call, result, PATIENCE_SECONDS);
  }

  /** An answer that the gateway cannot take at present is kept, and tried again each second. */
  private void pass(Asked call, JsonNode result, int secondsLeft) {
    String requestId = call.request().requestId();
    var _ =
        gateway
            .insist(TurnOperations.RESPOND, () -> new Respond(sessionId, requestId, null, result))
            .whenCompleteAsync(
                (_, thrown) -> {
                  if (thrown == null || !open.contains(requestId) || asked.containsKey(requestId)) {
                    return;
                  }
                  Failure failure = Catalogue.failureOf(thrown);
                  if (secondsLeft > 0
                      && (failure.is(ErrorCode.STORAGE_FAILED)
                          || failure.is(ErrorCode.HOST_UNREACHABLE))) {
                    CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, wire.thread())
                        .execute(() -> pass(call, result, secondsLeft - 1));
                  } else if (!failure.is(ErrorCode.ALREADY_ANSWERED)
                      && call.attempt() < MAX_ATTEMPTS) {
                    put(call.request(), call.attempt() + 1);
                  }
                },
                wire.thread());
  }

  void withdraw(String requestId) {
    open.remove(requestId);
    Asked call = asked.remove(requestId);
    if (call != null) {
      wire.send(
          sessionId,
          RpcMessage.notification(RpcMessage.CANCEL, Map.of("requestId", call.callId())));
    }
  }

  void withdrawAll() {
    List.copyOf(open).forEach(this::withdraw);
  }
}
