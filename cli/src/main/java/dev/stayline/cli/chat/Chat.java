package dev.stayline.cli.chat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.cli.display.Conditions;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.display.Style;
import dev.stayline.cli.display.Transcript;
import dev.stayline.client.SessionListener;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.conversation.Endings;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.event.EventData.StateChanged;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.io.IOError;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jline.reader.EndOfFileException;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Drives one session from a terminal. The calling thread reads the keyboard and never waits for the
 * gateway; events are shown from the connection's thread.
 */
public final class Chat implements SessionListener {
  private static final long LAST_CALLS_SECONDS = 5;
  private static final long DOUBLE_PRESS_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private final StaylineClient client;
  private final String sessionId;
  private final LiveScreen screen;
  private final Transcript transcript;
  private final RequestPrompter prompter;
  private final SlashCommands commands;
  private final Thread keyboard = Thread.currentThread();

  private volatile SessionState state = SessionState.STARTING;
  private volatile boolean connected;
  private volatile boolean over;
  private volatile @Nullable String turnOnScreen;
  private volatile @Nullable String silentSince;
  private volatile boolean background;
  private volatile boolean lastTurnFailed;
  private boolean greeted;

  // These belong to the keyboard's thread.
  private @Nullable CancelTurn lastCancel;
  private long lastCancelNanos;

  /** Prompts go one after another, so that they keep their order across a reconnection. */
  private CompletableFuture<?> lastPrompt = completedFuture(None.NONE);

  private Chat(
      StaylineClient client, String sessionId, LiveScreen screen, UnaryOperator<String> names) {
    this.client = client;
    this.sessionId = sessionId;
    this.screen = screen;
    transcript = new Transcript(screen, Transcript.Detail.CONVERSATION, names).of(sessionId);
    prompter = new RequestPrompter(sessionId);
    commands = new SlashCommands(client, sessionId, screen);
  }

  /** Returns when the user detaches, or the session is over. */
  public static void run(
      StaylineClient client,
      String sessionId,
      @Nullable AttachMode mode,
      boolean colour,
      UnaryOperator<String> names)
      throws IOException {
    try (Terminal terminal =
        TerminalBuilder.builder().system(true).encoding(UTF_8).graphemeCluster(false).build()) {
      Chat chat = new Chat(client, sessionId, new LiveScreen(terminal, colour), names);
      // Between two reads the editor is not there to catch the key.
      terminal.handle(Terminal.Signal.INT, _ -> chat.interrupt(""));
      client.follow(new Attach(sessionId, mode, null), chat);
      chat.readLines();
    }
  }

  private void readLines() {
    while (!over) {
      try {
        String line = screen.readLine();
        if (line.strip().matches("/(detach|exit|quit)")) {
          break;
        }
        entered(line);
      } catch (UserInterruptException e) {
        interrupt(e.getPartialLine());
      } catch (EndOfFileException | IOError e) {
        break;
      } catch (StaylineException e) {
        screen.line(Style.BAD, e.getMessage());
      }
    }
    Thread.interrupted();
    screen.endLine();
    if (!lastPrompt
        .thenApply(_ -> true)
        .completeOnTimeout(false, LAST_CALLS_SECONDS, TimeUnit.SECONDS)
        .join()) {
      screen.line(
          Style.BAD, "The gateway cannot be reached, and has not confirmed your last prompt.");
    }
    if (!over) {
      screen.line(
          Style.FAINT,
          "Detached. The session keeps running. To return: stayline attach " + sessionId);
    }
  }

  private void entered(String line) {
    Optional<CompletableFuture<?>> command = commands.run(line);
    if (command.isPresent()) {
      var _ = reported(command.get());
    } else if (prompter.current().isPresent()) {
      prompter
          .answer(line)
          .ifPresent(answer -> {
            var _ = reported(client.insist(TurnOperations.RESPOND, answer));
          });
      showStatus();
    } else if (!line.isBlank()) {
      SendPrompt prompt = new SendPrompt(sessionId, line, null, Ids.next());
      lastPrompt =
          reported(lastPrompt.thenCompose(_ -> client.insist(TurnOperations.PROMPT, prompt)));
    }
  }

  private void interrupt(@Nullable String typed) {
    if (over || (typed != null && !typed.isEmpty())) {
      return; // As in a shell, the key first clears the line.
    }
    // A key that is pressed twice must not also cancel the queued prompt that has just started.
    long now = System.nanoTime();
    if (lastCancel == null || now - lastCancelNanos > DOUBLE_PRESS_NANOS) {
      lastCancel = new CancelTurn(sessionId, turnOnScreen);
    }
    lastCancelNanos = now;
    var _ =
        reported(
            client
                .call(TurnOperations.CANCEL, lastCancel)
                .thenAccept(outcome -> {
                  if (!outcome.cancelled()) {
                    screen.line(Style.FAINT, "Nothing to cancel. Ctrl-D detaches.");
                  }
                }));
  }

  private CompletableFuture<?> reported(CompletableFuture<?> call) {
    return call.handle((_, failure) -> {
      if (failure != null) {
        screen.line(
            Style.BAD,
            StaylineException.in(failure)
                .map(StaylineException::getMessage)
                .orElse(failure.toString()));
      }
      return None.NONE;
    });
  }

  @Override
  public void attached(Snapshot snapshot) {
    connected = true;
    if (greeted) {
      showStatus();
      return;
    }
    greeted = true;
    SessionDetail session = snapshot.session();
    turnOnScreen = session.submissionId();
    screen.line(
        Style.FAINT,
        "Session %s: %s in %s. /help lists the commands."
            .formatted(sessionId, session.agent(), Printable.name(session.cwd())));
    long firstSeq = snapshot.history().isEmpty() ? 1 : snapshot.history().getFirst().seq();
    if (firstSeq > 1) {
      screen.line(Style.FAINT, "Earlier history: stayline log " + sessionId);
    }
    snapshot.history().forEach(transcript.without(session.rewound())::show);
    transcript.goLive();
    if (session.rulesGap() != null
        && snapshot.history().stream()
            .noneMatch(event -> event.payload().equals(new SessionNotice(session.rulesGap())))) {
      screen.line(Style.ASK, "! " + session.rulesGap());
    }
    lastTurnFailed = session.lastTurn() != null && session.lastTurn().failed();
    progressIs(session);
    SessionPoll.start(
        client,
        sessionId,
        now -> {
          progressIs(now);
          return !over;
        });
    for (RequestOpened request : session.pendingRequests()) {
      prompter.opened(request);
      if (snapshot.history().stream().noneMatch(event -> event.payload().equals(request))) {
        transcript.request(request);
      }
    }
    markRead();
    changed(session.state());
  }

  @Override
  public void event(Event event) {
    transcript.show(event);
    if (silentSince != null && event.type().startsWith("agent.")) {
      silentSince = null;
      showStatus();
    }
    switch (event.payload()) {
      case RequestOpened request when request.needsAnswer() -> {
        screen.line(Style.FAINT, "    To deny it and say why, type n and your words.");
        prompter.opened(request);
        showStatus();
      }
      case RequestResolved resolved -> {
        prompter.resolved(resolved.requestId());
        showStatus();
      }
      case StateChanged(SessionState now) -> changed(now);
      case TurnStarted _ -> turnOnScreen = event.submissionId();
      case TurnEnded end -> {
        lastTurnFailed = Endings.isFailure(end.stopReason());
        var _ =
            client
                .call(SessionOperations.GET, new SessionRef(sessionId))
                .thenAccept(this::progressIs);
        turnOnScreen = null;
        markRead();
      }
      default -> {}
    }
  }

  private void progressIs(SessionDetail session) {
    boolean working = Boolean.TRUE.equals(session.background());
    if (working != background || silentSince != null || session.silentSince() != null) {
      background = working;
      silentSince = session.silentSince();
      showStatus();
    }
  }

  /** An observer is refused, which leaves the mark for whoever drives. */
  private void markRead() {
    var _ = client.call(SessionOperations.MARK_READ, new SessionRef(sessionId));
  }

  private void changed(SessionState now) {
    state = now;
    showStatus();
    if (now == SessionState.CLOSED) {
      finish();
    }
  }

  private void showStatus() {
    Optional<String> question = prompter.question();
    if (!connected) {
      screen.status(
          Style.BAD, "Lost the connection to the gateway; reconnecting. The agent keeps running.");
    } else if (question.isPresent()) {
      screen.status(Style.ASK, question.get());
    } else {
      screen.status(
          Style.FAINT,
          switch (state) {
            case STARTING -> "Starting the agent… (Ctrl-C cancels)";
            case RUNNING, REQUIRES_ACTION ->
                Conditions.silence(silentSince).orElse("Working…")
                    + " (Ctrl-C cancels, Ctrl-D detaches)";
            case IDLE, ASLEEP, INTERRUPTED ->
                lastTurnFailed
                    ? "/retry sends the failed prompt again."
                    : background ? "Working in the background. You can send a prompt." : "";
            case CLOSED -> "";
          });
    }
  }

  @Override
  public void disconnected(StaylineException why) {
    connected = false;
    showStatus();
  }

  @Override
  public void ended(StaylineException why) {
    screen.line(Style.BAD, why.getMessage());
    finish();
  }

  private void finish() {
    over = true;
    keyboard.interrupt();
  }
}
