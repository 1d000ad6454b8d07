package dev.stayline.door.acp;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.feed.Delivery;
import dev.stayline.door.link.AcpConnection;
import dev.stayline.door.link.Service;
import dev.stayline.ground.acp.Questions;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.AgentNotification;
import dev.stayline.protocol.event.EventData.AgentUpdate;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.ConnectionOperations.ReadPresence;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SleepSession;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One session as one ACP client follows it. It belongs to the connection's thread. */
final class AcpSession {
  /** How a client comes to a session. */
  enum Opening {
    /** The reply goes first, and then whatever the agent said while it started. */
    NEW,
    /** The history goes first, then the reply. */
    REPLAY,
    /** What was missed goes first, then the reply. */
    RESUME
  }

  private final String id;
  private final AcpConnection wire;
  private final Upstream gateway;
  private final AcpFormat format;
  private final Consumer<AcpSession> onEnd;
  private final ClientPrompts prompts;
  private final OpenQuestions questions;
  private final RepeatedOutput repeated = new RepeatedOutput();
  private Translator translator;
  private @Nullable Following following;
  private boolean open;
  private long cursor;

  AcpSession(
      String id,
      AcpConnection wire,
      Upstream gateway,
      AcpFormat format,
      Consumer<AcpSession> onEnd) {
    this.id = id;
    this.wire = wire;
    this.gateway = gateway;
    this.format = format;
    this.onEnd = onEnd;
    prompts = new ClientPrompts(id, wire.thread(), gateway, format);
    questions = new OpenQuestions(id, wire, gateway, format);
    translator = format.newTranslator();
  }

  boolean isOpen() {
    return open;
  }

  long cursor() {
    return cursor;
  }

  ClientPrompts prompts() {
    return prompts;
  }

  /**
   * Follows the events after {@code after}, and returns the reply. Open requests are put after
   * that.
   *
   * @param seen the last events that the client had on another connection, so that their turn goes
   *     on under the same ids
   */
  CompletableFuture<JsonNode> open(Opening opening, long after, List<Event> seen) {
    if (following != null) {
      following.reply.cancel(false);
      sendHeld();
    }
    if (opening == Opening.REPLAY || after != cursor || !seen.isEmpty()) {
      translator = format.newTranslator();
    }
    cursor = after;
    Following next = new Following(opening, seen);
    following = next;
    gateway.follow(id, after, next);
    return next.reply;
  }

  /** Cancels this client's prompts, if it has any. The result completes once that is stored. */
  Optional<CompletableFuture<?>> cancelOwn() {
    // A v1 client now answers every request as cancelled, which must not settle those of somebody
    // else's turn.
    if (format.version() == 1) {
      questions.ignoreAnswers();
    }
    return prompts.any() ? Optional.of(prompts.cancelAll()) : Optional.empty();
  }

  void answered(String callId, @Nullable JsonNode result) {
    questions.answered(callId, result, prompts.areAllQueued());
  }

  /**
   * Ends this client's part. Other devices' turns go on, and the agent is put to sleep only if
   * nobody is left.
   */
  CompletableFuture<Service.Later> close() {
    CompletableFuture<?> ended = prompts.allEnded();
    return prompts.cancelAll().thenApply(_ -> new Service.Later(leaveAfter(ended), false));
  }

  private CompletableFuture<None> leaveAfter(CompletableFuture<?> turnsEnded) {
    return turnsEnded
        .thenComposeAsync(
            _ -> end(ErrorCode.CANCELLED.because("The session was closed on this connection")),
            wire.thread())
        .thenComposeAsync(_ -> sleepIfAlone(), wire.thread());
  }

  /**
   * It is refused if the agent is at work or would forget the conversation, and that is no failure.
   */
  private CompletableFuture<None> sleepIfAlone() {
    return gateway
        .insist(ConnectionOperations.PRESENCE, () -> new ReadPresence(id, null))
        .thenComposeAsync(
            presence ->
                presence.attached().isEmpty()
                    ? gateway.insist(SessionOperations.SLEEP, () -> new SleepSession(id, null))
                    : completedFuture(None.NONE),
            wire.thread())
        .exceptionally(_ -> None.NONE);
  }

  private CompletableFuture<None> end(Throwable why) {
    Following last = following;
    if (last == null) {
      return completedFuture(None.NONE);
    }
    following = null;
    open = false;
    onEnd.accept(this);
    questions.withdrawAll();
    prompts.failAll(why);
    last.reply.completeExceptionally(why);
    return gateway.unfollow(id);
  }

  /** What needs no translation comes back as the bytes that the agent sent. */
  private List<?> translate(Event event, EventData payload, Translator.Timing timing) {
    if (!(payload instanceof AgentUpdate(RawJson raw))) {
      return translator.happened(event, payload, timing, prompts.owns(event.submissionId()));
    }
    JsonNode said = raw.tree();
    return translator.said(event, said, timing).stream()
        .map(update -> update.equals(said) ? raw : update)
        .toList();
  }

  private void tell(Event event, Translator.Timing timing) {
    if (timing == Translator.Timing.REPLAYED && isRewound(event.seq())) {
      return;
    }
    EventData payload = event.payload();
    for (Object update : translate(event, payload, timing)) {
      if (timing == Translator.Timing.LIVE
          || event.extra() != null
          || !repeated.hold(
              update instanceof RawJson raw ? raw.tree() : (JsonNode) update, event.seq())) {
        sendHeld();
        send(update, event.seq(), event.extra());
      }
    }
    if (payload instanceof EventData.TurnEnded) {
      sendHeld();
    }
    switch (payload) {
      case RequestOpened request when timing == Translator.Timing.LIVE && request.needsAnswer() ->
          questions.ask(request);
      case RequestResolved resolved -> questions.withdraw(resolved.requestId());
      case AgentNotification notification -> notified(notification, event.seq(), timing);
      default -> prompts.hear(event.submissionId(), payload, timing == Translator.Timing.LIVE);
    }
  }

  /**
   * Comes before anything later is sent, since a client may resume after the last number that it
   * got.
   */
  private void sendHeld() {
    repeated.release().forEach(held -> send(held.update(), held.seq(), null));
  }

  private boolean isRewound(long seq) {
    return following != null && following.snapshot != null && following.snapshot.isRewound(seq);
  }

  private void notified(AgentNotification notification, long seq, Translator.Timing timing) {
    sendHeld();
    String method = notification.method();
    JsonNode params =
        notification.params() == null || notification.params().isNull()
            ? Json.object()
            : notification.params();
    if (method.equals(AcpBatch.UPDATE)) {
      format
          .childUpdate(params)
          .ifPresent(child ->
              wire.send(id, RpcMessage.notification(method, numbered(child.asObject(), seq))));
    } else if (timing != Translator.Timing.REPLAYED
        && (method.startsWith("_")
            || (method.equals(Questions.ELICITATION_COMPLETE)
                && format.abilities().showsLinks()))) {
      wire.send(
          id,
          RpcMessage.notification(
              method, params.has("sessionId") ? params.asObject().put("sessionId", id) : params));
    }
  }

  private void send(Object update, long seq, @Nullable RawJson extra) {
    ObjectNode params = numbered(extra == null ? Json.object() : extra.tree().asObject(), seq);
    wire.send(
        id,
        RpcMessage.notification(
            AcpBatch.UPDATE, params.put("sessionId", id).putPOJO("update", update)));
  }

  private static ObjectNode numbered(ObjectNode params, long seq) {
    (params.path("_meta") instanceof ObjectNode meta ? meta : params.putObject("_meta"))
        .put(AcpBatch.SEQ, seq);
    return params;
  }

  /** One opening of the session. It ignores events once a later opening has replaced it. */
  private final class Following implements Upstream.Follower {
    final CompletableFuture<JsonNode> reply = new CompletableFuture<>();
    private final Opening opening;

    /** The session as it was on attaching. Events up to then put no questions. */
    private @Nullable SessionDetail snapshot;

    private List<Event> seen;

    Following(Opening opening, List<Event> seen) {
      this.seen = seen;
      this.opening = opening;
    }

    @Override
    public void attached(Snapshot attached) {
      if (!equals(following)) {
        return;
      }
      SessionDetail session = attached.session();
      snapshot = session;
      open = true;
      questions.reset(attached.mode() == AttachMode.DRIVE);
      prompts.turnUnderWay(session.submissionId());
      translator.agentSpeaks(session.acpVersion());
      String lastTurn = seen.isEmpty() ? null : seen.getLast().submissionId();
      seen.stream()
          .filter(event -> lastTurn != null && lastTurn.equals(event.submissionId()))
          .forEach(event -> translate(event, event.payload(), Translator.Timing.MISSED));
      seen = List.of();
      if (opening == Opening.NEW) {
        reply.complete(format.opened(session).put("sessionId", id));
      }
      reached(cursor);
    }

    @Override
    public void deliver(Delivery delivery) {
      long boundary = requireNonNull(snapshot).lastSeq();
      EventBatch events = delivery.events();
      if (events.firstSeq() <= boundary && boundary < events.lastSeq()) {
        deliver(delivery.slice(events.firstSeq(), boundary));
        deliver(delivery.slice(boundary + 1, events.lastSeq()));
      } else if (equals(following)) {
        Translator.Timing timing = timingOf(events.lastSeq());
        for (AcpBatch.Run run : AcpBatch.of(delivery, wire.framing(), format.version()).runs()) {
          if (run.frames() != null
              && translator.passesChunks(timing)
              && (timing != Translator.Timing.REPLAYED || snapshot.rewound() == null)) {
            sendHeld();
            wire.sendFramed(id, run.frames());
          } else {
            run.events().forEach(event -> tell(event, timing));
          }
        }
        reached(events.lastSeq());
      }
    }

    @Override
    public void hear(Event event) {
      if (equals(following)) {
        tell(event, timingOf(event.seq()));
        reached(event.seq());
      }
    }

    private Translator.Timing timingOf(long seq) {
      return seq > requireNonNull(snapshot).lastSeq()
          ? Translator.Timing.LIVE
          : opening == Opening.REPLAY ? Translator.Timing.REPLAYED : Translator.Timing.MISSED;
    }

    private void reached(long seq) {
      cursor = seq;
      SessionDetail session = requireNonNull(snapshot);
      if (seq != session.lastSeq()) {
        return;
      }
      sendHeld();
      translator.beforeReply(session, opening).forEach(update -> send(update, seq, null));
      reply.complete(format.opened(session));
      translator.afterReply(session, opening).forEach(update -> send(update, seq, null));
      session.pendingRequests().forEach(questions::ask);
    }

    @Override
    public void ended(Throwable why) {
      if (equals(following)) {
        var _ = end(why);
      }
    }
  }
}
