package dev.stayline.door.acp;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.door.link.Service;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.PromptRemoved;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.DigestOperations.AwaitTurn;
import dev.stayline.protocol.operation.DigestOperations.TurnReport;
import dev.stayline.protocol.operation.DigestOperations.TurnStatus;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.proof.Chain;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The prompts that one ACP client has sent to one session, until their turns end. It belongs to the
 * connection's thread.
 */
final class ClientPrompts {
  private static final int MAX_KEY = 255;

  private record Prompt(CompletableFuture<None> started, CompletableFuture<TurnEnded> ended) {}

  private final String sessionId;
  private final Executor thread;
  private final Upstream gateway;
  private final AcpFormat format;

  /** By submission id, oldest first. */
  private final SequencedMap<String, Prompt> unfinished = new LinkedHashMap<>();

  /**
   * Prompts and cancels go one after another, so that repeating one on a new connection cannot
   * reorder them.
   */
  private CompletableFuture<?> lastWrite = completedFuture(None.NONE);

  private @Nullable String turnUnderWay;

  ClientPrompts(String sessionId, Executor thread, Upstream gateway, AcpFormat format) {
    this.sessionId = sessionId;
    this.thread = thread;
    this.gateway = gateway;
    this.format = format;
  }

  /** Stores a prompt. In v1 its reply is the end of its turn, and in v2 the start. */
  CompletableFuture<Service.Later> send(JsonNode params, CompletableFuture<None> withdrawn) {
    JsonNode key = format.version() == 1 ? null : Json.member(params, "idempotencyKey");
    String id = key == null ? Ids.next() : submissionIdFor(key);
    List<JsonNode> content = params.path("prompt").valueStream().toList();
    Prompt prompt =
        unfinished.computeIfAbsent(
            id, _ -> new Prompt(new CompletableFuture<>(), new CompletableFuture<>()));
    CompletableFuture<?> reply =
        format.version() == 1
            ? prompt.ended().thenApply(V1Format::promptResult)
            : prompt.started().thenApply(_ -> Map.of("messageId", id));
    var _ =
        withdrawn.thenRun(() -> {
          var _ = cancel(id);
        });
    return inOrder(() ->
            gateway.insist(
                TurnOperations.PROMPT, () -> new SendPrompt(sessionId, null, content, id)))
        .thenComposeAsync(_ -> key == null ? completedFuture(None.NONE) : settleRepeat(id), thread)
        .handleAsync(
            (_, failure) -> {
              if (failure != null) {
                fail(id, failure);
              }
              return new Service.Later(reply, false);
            },
            thread);
  }

  /** A key may be any text, and a submission id may not. */
  private static String submissionIdFor(JsonNode key) {
    String text = key.stringValue("");
    if (text.isEmpty() || text.codePointCount(0, text.length()) > MAX_KEY) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'idempotencyKey' must be a string of 1 to %d characters", MAX_KEY);
    }
    return "key-" + Chain.hash(text).substring(0, 32);
  }

  /**
   * A repeated prompt causes no events, so the client would wait for ever unless the gateway is
   * asked.
   */
  private CompletableFuture<None> settleRepeat(String id) {
    return gateway
        .insist(DigestOperations.WAIT, () -> new AwaitTurn(sessionId, id, 0, null))
        .thenApplyAsync(
            report -> {
              if (report.status() == TurnStatus.ENDED) {
                hear(
                    id,
                    TurnReport.REMOVED.equals(report.stopReason())
                        ? new PromptRemoved("")
                        : new TurnEnded(TurnEnded.END_TURN, null, null),
                    false);
              } else if (id.equals(turnUnderWay)) {
                hear(id, new TurnStarted(List.of()), false);
              }
              return None.NONE;
            },
            thread);
  }

  /** The last goes first, so that none of them starts. */
  CompletableFuture<?> cancelAll() {
    return Futures.allOf(
        List.copyOf(unfinished.sequencedKeySet().reversed()).stream().map(this::cancel));
  }

  CompletableFuture<?> allEnded() {
    return Futures.allOf(
        unfinished.values().stream().map(prompt -> prompt.ended().handle((_, _) -> None.NONE)));
  }

  private CompletableFuture<?> cancel(String id) {
    return inOrder(() -> gateway.insist(TurnOperations.CANCEL, () -> new CancelTurn(sessionId, id)))
        .whenCompleteAsync(
            (_, failure) -> {
              // Otherwise a client whose gateway has gone for good could never get its turn back.
              if (failure != null && Catalogue.failureOf(failure).is(ErrorCode.UNREACHABLE)) {
                fail(id, failure);
              }
            },
            thread);
  }

  private <T> CompletableFuture<T> inOrder(Supplier<CompletableFuture<T>> write) {
    CompletableFuture<T> result =
        lastWrite.isDone()
            ? write.get()
            : lastWrite.handle((_, _) -> None.NONE).thenComposeAsync(_ -> write.get(), thread);
    lastWrite = result;
    return result;
  }

  void turnUnderWay(@Nullable String submissionId) {
    turnUnderWay = submissionId;
  }

  void hear(@Nullable String submissionId, EventData event, boolean live) {
    if (live && (event instanceof TurnStarted || event instanceof TurnEnded)) {
      turnUnderWay = event instanceof TurnStarted ? submissionId : null;
    }
    Prompt prompt = unfinished.get(submissionId);
    if (prompt == null) {
      return;
    }
    switch (event) {
      case TurnStarted _ -> prompt.started().complete(None.NONE);
      case TurnEnded end -> {
        unfinished.remove(submissionId);
        var _ = gateway.insist(SessionOperations.MARK_READ, () -> new SessionRef(sessionId));
        prompt.started().complete(None.NONE);
        prompt.ended().complete(end);
      }
      case PromptRemoved _ -> {
        unfinished.remove(submissionId);
        prompt
            .started()
            .completeExceptionally(
                ErrorCode.CANCELLED.because("The prompt was taken out of the queue"));
        prompt.ended().complete(new TurnEnded(TurnEnded.CANCELLED, null, null));
      }
      default -> {}
    }
  }

  boolean owns(@Nullable String submissionId) {
    return unfinished.containsKey(submissionId);
  }

  boolean any() {
    return !unfinished.isEmpty();
  }

  /** Says whether this client has prompts, and they all wait behind somebody else's. */
  boolean areAllQueued() {
    return any() && !owns(turnUnderWay);
  }

  void failAll(Throwable why) {
    List.copyOf(unfinished.keySet()).forEach(id -> fail(id, why));
  }

  private void fail(String id, Throwable why) {
    Prompt prompt = unfinished.remove(id);
    if (prompt != null) {
      prompt.started().completeExceptionally(why);
      prompt.ended().completeExceptionally(why);
    }
  }
}
