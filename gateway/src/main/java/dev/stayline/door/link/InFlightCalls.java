package dev.stayline.door.link;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.ground.capacity.HeldBytes;
import dev.stayline.ground.capacity.MemoryBudget;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.rpc.Envelope;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.NullNode;

/**
 * The requests in flight on one connection, whatever carries it. They run concurrently, and each is
 * in flight until its reply has left. It belongs to the connection's thread.
 */
public final class InFlightCalls {
  /** The connection, as far as replies need it. */
  public interface Replies {
    /** Runs a task on the connection's thread: at once, if this is that thread. */
    void onThread(Runnable task);

    /** Runs {@code done} on the connection's thread when the reply has left, or never will. */
    void reply(JsonNode id, byte[] message, Runnable done);

    /** A request is in flight no more. */
    default void requestEnded() {}

    /** Returns the request that the connection itself made under this id, if it still waits. */
    default @Nullable CompletableFuture<JsonNode> asked(JsonNode id) {
      return null;
    }
  }

  private final Service service;
  private final Limits limits;
  private final Replies replies;
  private final Map<JsonNode, CompletableFuture<None>> withdrawals = new HashMap<>();

  /** The messages whose requests are under way. Each leaves on the thread that ends its request. */
  private final Set<Incoming> retained = ConcurrentHashMap.newKeySet();

  private long unsentBytes;
  private boolean closed;
  private int requestsInFlight;
  private int requestsForLater;
  private long bytesInFlight;

  public InFlightCalls(Service service, Limits limits, Replies replies) {
    this.service = service;
    this.limits = limits;
    this.replies = replies;
  }

  public boolean hasRoom() {
    return requestsInFlight < limits.amount(Limit.REQUESTS_IN_FLIGHT)
        && bytesInFlight < limits.amount(Limit.BYTES_IN_FLIGHT);
  }

  public boolean anyInFlight() {
    return requestsInFlight > 0;
  }

  boolean anyForLater() {
    return requestsForLater > 0;
  }

  /** Returns the missing node for whatever is not JSON. */
  public static JsonNode treeOf(byte[] bytes) {
    return Parsed.of(bytes) instanceof Parsed.Tree(JsonNode json)
        ? json
        : MissingNode.getInstance();
  }

  /** Says what is wrong with a tree that is no message. */
  public static StaylineException faultOf(JsonNode tree) {
    return tree.isMissingNode()
        ? ErrorCode.PARSE_ERROR.because("The message is not JSON")
        : ErrorCode.INVALID_REQUEST.because(
            "A message must be one JSON-RPC 2.0 object, such as {\"id\":1,\"method\":\"gateway.ping\"}");
  }

  /** Takes a message. It retains {@code source} for as long as the request needs its memory. */
  public void dispatch(Parsed parsed, Incoming source) {
    switch (parsed) {
      case Parsed.Tree(JsonNode json) -> dispatch(json, source);
      case Parsed.Refused(Envelope envelope, Failure why) -> refuse(envelope, why);
    }
  }

  public void dispatch(JsonNode tree, Incoming source) {
    switch (RpcMessage.of(tree).orElse(null)) {
      case RpcMessage.Request request -> begin(request, source);
      case RpcMessage.Notification(String method, JsonNode params)
          when method.equals(RpcMessage.CANCEL) ->
          Optional.ofNullable(withdrawals.get(params.path("requestId")))
              .ifPresent(withdrawn -> withdrawn.complete(None.NONE));
      case RpcMessage.Notification(String method, JsonNode params) ->
          hold(service.notification(method, params), source);
      case RpcMessage.Result(JsonNode id, JsonNode result) ->
          Optional.ofNullable(replies.asked(id))
              .ifPresentOrElse(reply -> reply.complete(result), () -> service.answered(id, result));
      case RpcMessage.Refusal(JsonNode id, JsonNode error) ->
          Optional.ofNullable(replies.asked(id))
              .ifPresentOrElse(
                  reply ->
                      reply.completeExceptionally(new StaylineException(RpcErrors.decode(error))),
                  () -> service.answered(id, null));
      case null -> refuse(NullNode.getInstance(), faultOf(tree).failure());
    }
  }

  /** A request is answered under its own id, and a reply fails the call that waits for it. */
  private void refuse(Envelope envelope, Failure why) {
    JsonNode id = requireNonNullElse(envelope.id(), NullNode.getInstance());
    CompletableFuture<JsonNode> asked = envelope.isReply() ? replies.asked(id) : null;
    if (asked != null) {
      asked.completeExceptionally(
          new StaylineException(
              new Failure(why.code(), "The reply was refused. " + why.message(), null)));
    } else if (envelope.isReply()) {
      service.answered(id, null);
      refuse(NullNode.getInstance(), why);
    } else {
      refuse(id, why);
    }
  }

  private void refuse(JsonNode id, Failure why) {
    requestsInFlight++;
    reply(id, RpcMessage.refusal(id, service.errorFor(why)), 0);
  }

  private void hold(CompletableFuture<?> work, Incoming source) {
    if (!work.isDone()) {
      int size = source.size();
      retained.add(source.retain());
      requestsInFlight++;
      bytesInFlight += size;
      var _ =
          work.whenComplete((_, _) -> {
            release(source);
            replies.onThread(() -> requestEnded(size));
          });
    }
  }

  private void release(Incoming source) {
    if (retained.remove(source)) {
      source.close();
    }
  }

  /** The connection has ended, so its requests and replies may never do so. */
  public void close() {
    closed = true;
    MemoryBudget.OF_PROCESS.addUnsentReplies(-unsentBytes);
    unsentBytes = 0;
    for (Incoming source : List.copyOf(retained)) {
      if (retained.remove(source)) {
        source.closeAfterWork();
      }
    }
  }

  private void begin(RpcMessage.Request request, Incoming source) {
    int size = source.size();
    retained.add(source.retain());
    JsonNode id = request.id();
    CompletableFuture<None> withdrawn = new CompletableFuture<>();
    withdrawals.put(id, withdrawn);
    requestsInFlight++;
    bytesInFlight += size;
    CompletableFuture<?> outcome;
    try {
      outcome = service.request(request, withdrawn);
    } catch (RuntimeException e) {
      outcome = failedFuture(e);
    }
    replyWhen(id, outcome, withdrawn, source, size);
  }

  private void replyWhen(
      JsonNode id,
      CompletableFuture<?> outcome,
      CompletableFuture<None> withdrawn,
      Incoming source,
      int size) {
    var _ =
        outcome.whenComplete((result, failure) -> {
          if (result instanceof Service.Later(CompletableFuture<?> later, boolean holdsRequest)) {
            int held = holdsRequest ? size : 0;
            source.finishWork();
            if (!holdsRequest) {
              release(source);
            }
            replies.onThread(() -> {
              requestsForLater++;
              var _ =
                  later.whenComplete((_, _) ->
                      replies.onThread(() -> {
                        requestsForLater--;
                        requestsInFlight++;
                        replyWhen(id, later, withdrawn, source, held);
                      }));
              requestEnded(size - held);
            });
            return;
          }
          // Encoded where it completes, which for a large result is off the event loop.
          byte[] message = encode(id, result, failure);
          release(source);
          replies.onThread(() -> {
            withdrawals.remove(id, withdrawn);
            reply(id, message, size);
          });
        });
  }

  private byte[] encode(JsonNode id, Object result, @Nullable Throwable failure) {
    try {
      return failure == null
          ? RpcMessage.result(id, result)
          : RpcMessage.refusal(id, service.errorFor(Catalogue.failureOf(failure)));
    } catch (RuntimeException | OutOfMemoryError e) {
      return RpcMessage.refusal(id, service.errorFor(Catalogue.failureOf(e)));
    }
  }

  private void requestEnded(int bytes) {
    requestsInFlight--;
    bytesInFlight -= bytes;
    replies.requestEnded();
  }

  private void reply(JsonNode id, byte[] wanted, int requestSize) {
    // Only a connection that is behind itself is refused, so one that never reads harms no other.
    byte[] message =
        Math.min(wanted.length, unsentBytes) > HeldBytes.SMALL_BYTES
                && MemoryBudget.OF_PROCESS.hasTooManyUnsentReplies()
            ? RpcMessage.refusal(
                id,
                service.errorFor(
                    ErrorCode.QUEUE_FULL
                        .because(
                            "The request was carried out, but there is no room for its reply beside those that this connection has not read yet")
                        .failure()))
            : wanted;
    int size = message.length;
    bytesInFlight += size;
    countUnsent(size);
    replies.reply(
        id,
        message,
        () -> {
          countUnsent(-size);
          requestEnded(size + requestSize);
        });
  }

  private void countUnsent(int bytes) {
    if (!closed) {
      unsentBytes += bytes;
      MemoryBudget.OF_PROCESS.addUnsentReplies(bytes);
    }
  }
}
