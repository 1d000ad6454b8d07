package dev.stayline.cli.session;

import static java.util.Objects.requireNonNull;

import dev.stayline.cli.chat.Answers;
import dev.stayline.cli.chat.RequestPrompter;
import dev.stayline.cli.chat.SessionPoll;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.display.Conditions;
import dev.stayline.cli.display.OutputDetail;
import dev.stayline.cli.display.Screen;
import dev.stayline.cli.display.StreamScreen;
import dev.stayline.cli.display.Style;
import dev.stayline.cli.display.Transcript;
import dev.stayline.client.SessionListener;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.conversation.Endings;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.PromptRemoved;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.DigestOperations.AwaitTurn;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.Pause;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TaskCheck;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Follows one prompt for {@code run} and {@code retry}, with the checks and the turns that the
 * gateway adds to it, and ignores the rest of its session.
 */
final class ScriptedTurn implements SessionListener {
  /** What to do with the agent's requests. */
  enum Policy {
    ASK,
    APPROVE,
    DENY
  }

  /** In place of a stop reason: a bound was reached, or the check has failed. */
  private static final String HELD_UP = "held-up";

  private static final int SAY_AFTER_SECONDS = 3;

  private final Io io;
  private final StaylineClient client;
  private final SendPrompt prompt;
  private final Policy policy;
  private final boolean json;
  private final Screen screen;
  private final Transcript transcript;
  private final RequestPrompter prompter;
  private final CompletableFuture<String> stopReason = new CompletableFuture<>();
  private final CompletableFuture<Boolean> mayLeave = new CompletableFuture<>();
  private final AtomicBoolean interrupted = new AtomicBoolean();
  private volatile @Nullable String silentSince;

  /** The turn that is followed: the prompt's, or one that the gateway has added. */
  private volatile @Nullable String turnId;

  // Guarded by this. How the task has gone so far, while none of its turns is under way.
  private @Nullable String outcome;
  private long outcomeSeq;
  private long seenSeq;

  /** An event at which the session was known to have nothing more to do. */
  private long quietSeq = Long.MAX_VALUE;

  ScriptedTurn(Io io, StaylineClient client, SendPrompt prompt, Policy policy, boolean json) {
    this.io = io;
    this.client = client;
    this.prompt = prompt;
    this.policy = policy;
    turnId = prompt.submissionId();
    this.json = json;
    this.screen = new StreamScreen(io.out(), io.err(), io.colour());
    this.transcript =
        new Transcript(screen, Transcript.Detail.REPLY, UnaryOperator.identity(), OutputDetail.LIVE)
            .of(prompt.sessionId());
    if (!io.interactive()) {
      transcript.repliesAreApart();
    }
    SessionPoll.start(client, prompt.sessionId(), this::noteSilence);
    this.prompter = new RequestPrompter(prompt.sessionId());
    if (asksHere()) {
      Thread.ofPlatform().name("keyboard").daemon().start(this::readAnswers);
    }
  }

  private boolean noteSilence(SessionDetail session) {
    if (!Objects.equals(session.silentSince(), silentSince)) {
      silentSince = session.silentSince();
      Conditions.silence(silentSince).ifPresent(io::note);
    }
    noteIfQuiet(session);
    return !stopReason.isDone();
  }

  private synchronized void noteIfQuiet(SessionDetail session) {
    if (outcome != null
        && session.lastSeq() >= outcomeSeq
        && !session.goesOnByItself()
        && session.submissionId() == null) {
      quietSeq = session.lastSeq();
      TaskCheck check = session.check();
      // One that was stopped before it began has no event.
      if (outcome.equals(TurnEnded.END_TURN)
          && check != null
          && check.state() != TaskCheck.CheckState.PASSED) {
        outcome = HELD_UP;
      }
    }
    Pause pause = session.pause();
    if (pause != null
        && !pause.endsByItself()
        && session.submissionId() == null
        && session.queue().stream().anyMatch(queued -> queued.submissionId().equals(turnId))
        && !stopReason.isDone()) {
      io.note(pause.message() + " This prompt is queued.");
      stopReason.complete(HELD_UP);
    }
    endIfQuiet();
  }

  private synchronized void endIfQuiet() {
    if (outcome != null && seenSeq >= quietSeq && quietSeq >= outcomeSeq) {
      stopReason.complete(outcome);
    }
  }

  /** The task ends like this, unless the gateway has more to do for it. */
  private synchronized void mayEnd(String how, Event event) {
    outcome = how;
    outcomeSeq = event.seq();
    var _ =
        client
            .insist(SessionOperations.GET, new SessionRef(prompt.sessionId()))
            .thenAccept(this::noteIfQuiet);
  }

  /** Says whether an event is the task's. */
  private synchronized boolean follows(Event event) {
    seenSeq = event.seq();
    if (outcome != null && event.type().equals("turn.started")) {
      if (EventData.BY_GATEWAY.equals(event.by())) {
        turnId = event.submissionId();
        outcome = null;
      } else {
        stopReason.complete(outcome);
      }
    }
    return !stopReason.isDone()
        && (Objects.equals(event.submissionId(), turnId)
            || (outcome == null
                ? precedesAnyTurn(event)
                : event.type().matches("script\\..*|session\\.(paused|handed-over)")));
  }

  /**
   * Sends the prompt, shows its turn from the event after {@code lastSeq}, and returns why it
   * ended.
   */
  String run(long lastSeq, List<RequestOpened> open) {
    open.stream()
        .filter(request -> lastSeq > 0 && request.concernsSetup())
        .forEach(request -> {
          transcript.request(request);
          asked(request);
        });
    io.onCtrlC(this::interrupt);
    client.follow(new Attach(prompt.sessionId(), AttachMode.DRIVE, lastSeq), this);
    var _ = StaylineClient.waitFor(client.insist(TurnOperations.PROMPT, prompt));
    String reason = StaylineClient.waitFor(stopReason);
    awaitSnapshot();
    if (Endings.isFailure(reason) && !json) {
      io.note(
          (reason.equals(HELD_UP) ? "To go on: stayline resume " : "To try again: stayline retry ")
              + prompt.sessionId());
    }
    return reason;
  }

  /** Or what a script edits next could count as the turn's. The turn's outcome stands anyway. */
  private void awaitSnapshot() {
    AwaitTurn ended = new AwaitTurn(prompt.sessionId(), turnId, 0, null);
    var _ = client.call(DigestOperations.WAIT, ended).handle((_, _) -> mayLeave.complete(true));
    if (!mayLeave.copy().completeOnTimeout(false, SAY_AFTER_SECONDS, TimeUnit.SECONDS).join()) {
      io.note("Still recording what the turn changed. Ctrl-C leaves without waiting.");
      mayLeave.join();
    }
  }

  /** The first Ctrl-C cancels the turn, and the second leaves without waiting for that. */
  private synchronized void interrupt() {
    if (interrupted.getAndSet(true)) {
      System.exit(Subcommand.FAILED);
    }
    if (stopReason.isDone()) {
      // Whatever runs now is somebody else's.
      mayLeave.complete(true);
      return;
    }
    var _ =
        client.insist(
            TurnOperations.CANCEL,
            new CancelTurn(prompt.sessionId(), outcome == null ? turnId : null));
  }

  @Override
  public void event(Event event) {
    if (follows(event)) {
      show(event);
    }
    endIfQuiet();
  }

  private synchronized void show(Event event) {
    if (json) {
      io.json(
          Json.object()
              .put("sessionId", prompt.sessionId())
              .setAll(Json.MAPPER.readTree(Json.bytes(event)).asObject()));
    } else {
      transcript.show(event);
    }
    if (io.out().checkError() && !interrupted.get()) {
      interrupt(); // The reader has had enough, as `head` does.
    }
    switch (event.payload()) {
      case RequestOpened request when request.needsAnswer() -> asked(request);
      case RequestResolved resolved -> {
        prompter.resolved(resolved.requestId());
        showQuestion();
      }
      case TurnEnded end -> mayEnd(end.stopReason(), event);
      case EventData.ScriptEnded end when outcome != null ->
          mayEnd(end.succeeded() ? TurnEnded.END_TURN : HELD_UP, event);
      case EventData.SessionPaused pause when pause.reason() == Pause.PauseReason.BOUND ->
          mayEnd(HELD_UP, event);
      case PromptRemoved _ -> stopReason.complete(TurnEnded.CANCELLED);
      default -> {}
    }
  }

  /** A worktree's faults and its setup hold up every turn, and may come before this one. */
  private static boolean precedesAnyTurn(Event event) {
    return event.submissionId() == null
        && (event.type().startsWith("script.")
            || event.payload() instanceof EventData.SessionNotice
            || (event.payload() instanceof RequestOpened request && request.concernsSetup())
            || (event.payload() instanceof RequestResolved answer && answer.concernsSetup()));
  }

  private void asked(RequestOpened request) {
    if (request.concernsSetup() && policy != Policy.ASK) {
      // An answer in advance would repeat it for ever, or have the agent work without it.
      stopReason.completeExceptionally(
          ErrorCode.CANCELLED.because(
              "%s. The prompt waits: `stayline approve %2$s` tries again, and `stayline deny %2$s` skips the setup",
              request.title(), prompt.sessionId()));
      return;
    }
    String sessionId = prompt.sessionId();
    boolean canAllow =
        request.options().stream().anyMatch(option -> option.kind().equals("allow_once"));
    if (policy == Policy.APPROVE && canAllow) {
      send(Answers.allow(sessionId, request, false));
    } else if (policy != Policy.ASK) {
      if (policy == Policy.APPROVE) {
        screen.line(Style.ASK, "This cannot be allowed just once, so --approve refuses it.");
      }
      send(Answers.deny(sessionId, request));
    } else if (asksHere()) {
      boolean first = prompter.current().isEmpty();
      prompter.opened(request);
      if (first) {
        showQuestion();
      }
    } else {
      screen.line(
          Style.FAINT,
          "Waiting for `stayline approve %1$s` or `stayline deny %1$s`. (--approve or --deny answers in advance.)"
              .formatted(sessionId));
    }
  }

  private boolean asksHere() {
    return policy == Policy.ASK && io.interactive();
  }

  private void showQuestion() {
    prompter.question().ifPresent(question -> screen.line(Style.ASK, question));
  }

  private void readAnswers() {
    for (String line; (line = requireNonNull(System.console()).readLine()) != null; ) {
      try {
        prompter.answer(line).ifPresentOrElse(this::send, this::showQuestion);
      } catch (StaylineException e) {
        screen.line(Style.BAD, e.getMessage());
      }
    }
  }

  /** If another device is first, its answer stands and comes as an event. */
  private void send(Respond answer) {
    var _ =
        client
            .insist(TurnOperations.RESPOND, answer)
            .whenComplete((_, failure) ->
                StaylineException.in(failure)
                    .filter(why -> !why.is(ErrorCode.ALREADY_ANSWERED))
                    .ifPresent(stopReason::completeExceptionally));
  }

  @Override
  public void disconnected(StaylineException why) {
    // Not through the screen, which would break the reply's line on standard output.
    io.note("Lost the connection to the gateway; reconnecting. The agent keeps running.");
  }

  @Override
  public void ended(StaylineException why) {
    stopReason.completeExceptionally(why);
  }
}
