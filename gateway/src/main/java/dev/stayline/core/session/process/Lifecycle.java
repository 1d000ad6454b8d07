package dev.stayline.core.session.process;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.session.history.Contexts;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.Script;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.acp.AgentCall;
import dev.stayline.ground.acp.Dialect;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.process.Exit;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.AgentExited;
import dev.stayline.protocol.event.EventData.AgentReady;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.text.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Takes a session's process from its start through the handshake, and on to its exit. */
public final class Lifecycle {
  private static final int RESTORE_ATTEMPTS = 3;

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Settings settings;
  private final Enforcement enforcement;
  private final Confinement confinement;
  private final Contexts contexts;
  private final SessionEnvironment environment;

  // Callers that wait. Not stored: after a restart they ask again.
  private final List<CompletableFuture<None>> untilReady = new ArrayList<>();
  private final List<CompletableFuture<None>> untilExited = new ArrayList<>();

  public Lifecycle(
      SessionCheckpoint checkpoint,
      Ledger ledger,
      Settings settings,
      Enforcement enforcement,
      Confinement confinement,
      Contexts contexts,
      SessionEnvironment environment) {
    this.contexts = contexts;
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.settings = settings;
    this.enforcement = enforcement;
    this.confinement = confinement;
    this.environment = environment;
  }

  /** Decides on a new process. The runner launches it once that is committed. */
  public void start() {
    if (checkpoint.awaitsRoom) {
      checkpoint.wakes = true;
      return;
    }
    checkpoint.process = new AgentProcess(environment.ids().get());
    checkpoint.process.asking = enforcement.plan();
    confinement.plan(checkpoint.process);
    checkpoint.interrupted = false;
    checkpoint.wakes = false;
    offer();
  }

  private void offer() {
    call(
        Handshake.offer(checkpoint.acpVersion),
        AgentProcess.Purpose.INITIALIZE,
        AgentProcess.Phase.INITIALIZING);
  }

  /** An agent that has dropped the version offered is offered the newest. */
  public void offerRefused(Failure failure) {
    if (checkpoint.acpVersion < Handshake.NEWEST
        && failure.agentError() != null
        && failure.agentError().path("code").intValue(0) == Dialect.UNSUPPORTED_VERSION) {
      checkpoint.acpVersion = Handshake.NEWEST;
      offer();
    } else {
      fail(failure);
    }
  }

  /**
   * Some agents keep a login only in their process, so each that asks for one is given the last.
   */
  public void loginNeeded(Failure failure) {
    if (!tryLogin()) {
      fail(failure);
    }
  }

  private boolean tryLogin() {
    Optional<String> method = environment.agents().lastLogin(checkpoint.origin.agent());
    if (method.isEmpty() || process().triedLogin) {
      return false;
    }
    process().triedLogin = true;
    call(
        checkpoint.dialect().logIn(method.get()),
        AgentProcess.Purpose.LOGIN,
        AgentProcess.Phase.INITIALIZING);
    return true;
  }

  /** Decides on a new process to which the gateway will say nothing by itself. */
  void startBare() {
    checkpoint.process = new AgentProcess(environment.ids().get());
    checkpoint.process.phase = AgentProcess.Phase.READY;
    confinement.plan(checkpoint.process);
  }

  /** Decides on a process that runs a repository's command. It never becomes ready. */
  void startScript(String command) {
    checkpoint.process = new AgentProcess(environment.ids().get());
    checkpoint.process.script = Script.of(command);
    confinement.plan(checkpoint.process);
  }

  /**
   * Takes back the decision on a process that was never launched. Those who wait for it go on
   * waiting.
   */
  void putOff() {
    ledger.forgetProcess();
    settings.processEnded();
    checkpoint.wakes = true;
    release(untilExited, null);
  }

  /** The start that was put off is wanted no more. */
  void giveUpStart() {
    checkpoint.wakes = false;
    release(untilReady, ErrorCode.CANCELLED.because("The agent's start was cancelled").failure());
  }

  void scriptExited() {
    ledger.forgetProcess();
    release(untilExited, null);
  }

  public void initialized(JsonNode result) {
    Handshake handshake = Handshake.of(result);
    if (handshake.dialect().isEmpty()) {
      fail(
          ErrorCode.AGENT_UNAVAILABLE
              .because(
                  "The agent speaks ACP version %d, and Stayline speaks 1 and 2",
                  handshake.protocolVersion())
              .failure());
      return;
    }
    checkpoint.handshake = handshake;
    if (!checkpoint.needsLogin || !tryLogin()) {
      openOrRestore();
    }
  }

  public void openOrRestore() {
    Handshake handshake = requireNonNull(checkpoint.handshake);
    SessionCheckpoint.Origin origin = checkpoint.origin;
    String known = checkpoint.hasContext ? checkpoint.agentSessionId : null;
    SessionCheckpoint.ForkPoint point = checkpoint.forkPoint;
    if (point != null && checkpoint.contextLoss == null && mayFork(point, handshake)) {
      call(
          checkpoint
              .dialect()
              .fork(point.agentSessionId(), point.messageId(), origin.cwd(), origin.mcpServers()),
          AgentProcess.Purpose.FORK,
          AgentProcess.Phase.RESTORING);
    } else if (known == null || checkpoint.contextLoss != null) {
      open();
    } else if (checkpoint.isBehindAgent() && handshake.canReplay()) {
      replay(known);
    } else if (checkpoint.importing || !handshake.canRestore()) {
      openWithoutContext("it cannot load or resume sessions");
    } else {
      checkpoint.handedBack = null;
      call(
          handshake.can(Handshake.Ability.RESUME)
              ? checkpoint.dialect().resume(known, origin.cwd(), origin.mcpServers())
              : checkpoint.dialect().load(known, origin.cwd(), origin.mcpServers()),
          AgentProcess.Purpose.RESTORE,
          AgentProcess.Phase.RESTORING);
    }
  }

  /** A fork that cannot be replayed cannot be checked. */
  private boolean mayFork(SessionCheckpoint.ForkPoint point, Handshake handshake) {
    return handshake.can(Handshake.Ability.FORK)
        && handshake.canReplay()
        && (point.lastWords() != null
            || enforcement.agent().filter(KnownAgent::forksOnlyAtTheEnd).isEmpty());
  }

  /** Takes the agent's answer to a fork, which is null for a refusal. */
  public void forked(@Nullable JsonNode result) {
    String id = result == null ? null : Json.text(result, "sessionId");
    if (id == null || id.equals(requireNonNull(checkpoint.forkPoint).agentSessionId())) {
      open();
    } else {
      checkpoint.agentSessionId = id;
      replay(id);
    }
  }

  private void replay(String agentSessionId) {
    SessionCheckpoint.Origin origin = checkpoint.origin;
    contexts.replayBegins(enforcement.agent());
    call(
        checkpoint.dialect().load(agentSessionId, origin.cwd(), origin.mcpServers()),
        AgentProcess.Purpose.RESTORE,
        AgentProcess.Phase.RESTORING);
  }

  /** The agent has been quiet for long enough after its answer to a restore. */
  void settled() {
    switch (contexts.needsReplay() ? contexts.replayEnded() : Contexts.Outcome.KNOWS) {
      case KNOWS -> settings.chooseWantedModel().ifPresentOrElse(this::fail, this::configure);
      case WRONG -> giveUpSession("it has nothing under that id");
      case MISSED -> {
        checkpoint.wakes = true;
        stop(AgentProcess.Stop.RESTART);
      }
    }
  }

  /** A refusal may pass, as when a dying process still holds a lock. {@code Deadlines} waits. */
  public void restoreRefused(Failure failure) {
    if (++process().restoresRefused == RESTORE_ATTEMPTS
        || checkpoint.forkPoint != null
        || checkpoint.importing) {
      giveUpSession("restoring it failed (" + Excerpt.of(failure.message(), 300) + ")");
    }
  }

  /** Nothing is lost with a fork, since a briefing takes its place. */
  private void giveUpSession(String why) {
    if (checkpoint.forkPoint != null) {
      process().abandonedSessionId = checkpoint.agentSessionId;
      open();
    } else {
      openWithoutContext(why);
    }
  }

  private void openWithoutContext(String why) {
    checkpoint.contextLoss = why;
    open();
  }

  /** Ends the process. The next one starts afresh, and says why. */
  void giveUpContext(String why) {
    checkpoint.contextLoss = why;
    checkpoint.contextFailures = 0;
    stop(AgentProcess.Stop.RESTART);
  }

  private void open() {
    if (checkpoint.importing) {
      fail(
          ErrorCode.CANNOT_RESTORE
              .because(
                  "%s cannot open that conversation in this folder, because %s. `stayline import` lists those that it has",
                  checkpoint.origin.agent(), checkpoint.contextLoss)
              .failure());
      return;
    }
    call(
        checkpoint.dialect().newSession(checkpoint.origin.cwd(), checkpoint.origin.mcpServers()),
        AgentProcess.Purpose.OPEN,
        AgentProcess.Phase.OPENING);
  }

  public void opened(JsonNode result) {
    String agentSessionId = Json.text(result, "sessionId");
    if (agentSessionId == null) {
      fail(
          ErrorCode.AGENT_UNAVAILABLE
              .because("The agent answered session/new with no sessionId")
              .failure());
      return;
    }
    contexts.opened(agentSessionId);
    checkpoint.meter.noteCost(agentSessionId, 0);
    String why = checkpoint.contextLoss != null ? checkpoint.contextLoss : process().contextLoss;
    if (why != null) {
      checkpoint.contextLoss = null;
      process().contextLoss = null;
      ledger.add(
          new ContextLost(
              "The agent starts afresh, because %s. It will be briefed on this conversation."
                  .formatted(why)));
    }
    settings.opened(result);
    settings.chooseWantedModel().ifPresentOrElse(this::fail, this::configure);
  }

  public void restored(JsonNode result) {
    process().restored = true;
    contexts.restored();
    settings.opened(result);
    if (requireNonNull(checkpoint.handshake).can(Handshake.Ability.RESUME)
        && !contexts.needsReplay()) {
      configure();
    } else {
      process().phase = AgentProcess.Phase.SETTLING;
    }
  }

  private void configure() {
    process().phase = AgentProcess.Phase.CONFIGURING;
    readyIfConfigured();
  }

  public void readyIfConfigured() {
    AgentProcess process = process();
    if (process.phase == AgentProcess.Phase.CONFIGURING
        && process.stop == null
        && process.calls.isEmpty()
        && !settings.reapplyNext()) {
      process.phase = AgentProcess.Phase.READY;
      Handshake handshake = requireNonNull(checkpoint.handshake);
      ledger.add(
          new AgentReady(
              handshake.protocolVersion(),
              handshake.name(),
              handshake.version(),
              checkpoint.hasContext));
      release(untilReady, null);
    }
  }

  /** Gives up on a start. Those who wait are told at the exit, when standard error is known. */
  public void fail(Failure failure) {
    process().failure = failure;
    stop(AgentProcess.Stop.START_FAILED);
  }

  /** Decides to end the process, if there is one. The first reason stands. */
  public void stop(AgentProcess.Stop reason) {
    stop(reason, null);
  }

  public void stop(AgentProcess.Stop reason, @Nullable String by) {
    if (checkpoint.process != null && checkpoint.process.stop == null) {
      checkpoint.process.stop = reason;
      checkpoint.process.stoppedBy = by;
    }
  }

  /** Records the exit, and returns what went wrong, or null if the process ended as planned. */
  public @Nullable Failure exited(Exit exit) {
    AgentProcess process = process();
    if (process.stop == null
        && process.phase == AgentProcess.Phase.RESTORING
        && exit.code() != null
        && exit.damage() == null) {
      // The restore may be what ends it. The prompt waits for the next process.
      if (++checkpoint.contextFailures > 1) {
        giveUpContext(
            "it exited with status %d each time that it was restored".formatted(exit.code()));
      }
      stop(AgentProcess.Stop.RESTART);
    }
    if (process.stop != AgentProcess.Stop.RESTART) {
      // No fresh start has worked either, so the next process tries the context again.
      checkpoint.contextLoss = null;
    }
    Failure failure = explain(process, exit);
    String reason =
        process.stop == null
            ? "died"
            : process.stop.name().toLowerCase(Locale.ROOT).replace('_', '-');
    ledger.add(new AgentExited(reason, exit.code(), exit.stderr(), failure), process.stoppedBy);
    ledger.forgetProcess();
    settings.processEnded();
    release(
        untilReady,
        failure != null
            ? failure
            : ErrorCode.CANCELLED.because("The agent's start was cancelled").failure());
    release(untilExited, null);
    return failure;
  }

  private static @Nullable Failure explain(AgentProcess process, Exit exit) {
    String said =
        exit.stderr().isEmpty()
            ? ""
            : " Its standard error ended with:\n" + lastLines(exit.stderr());
    Failure failure = process.failure;
    if (failure != null) {
      return failure.is(ErrorCode.AGENT_TIMEOUT)
          ? new Failure(failure.code(), failure.message() + said, null)
          : failure;
    }
    if (process.stop != null) {
      return null;
    }
    if (exit.damage() != null) {
      return ErrorCode.AGENT_EXITED
          .because("%s. Its agent has ended.%s", exit.damage(), said)
          .failure();
    }
    return ErrorCode.AGENT_EXITED
        .because(
            "The agent %s%s.%s",
            exit.code() == null ? "was killed" : "exited with status " + exit.code(),
            process.phase == AgentProcess.Phase.READY ? "" : " while starting",
            said)
        .failure();
  }

  private static String lastLines(String text) {
    List<String> lines = text.lines().toList();
    return String.join("\n", lines.subList(Math.max(0, lines.size() - 10), lines.size()));
  }

  /** Completes when a start under way is over, and at once if there is none. */
  public CompletableFuture<None> whenReady() {
    if (checkpoint.awaitsRoom) {
      return waitIn(untilReady);
    }
    return checkpoint.process == null
            || checkpoint.runsScript()
            || checkpoint.process.phase == AgentProcess.Phase.READY
        ? completedFuture(None.NONE)
        : waitIn(untilReady);
  }

  public CompletableFuture<None> whenExited() {
    return checkpoint.process == null ? completedFuture(None.NONE) : waitIn(untilExited);
  }

  private static CompletableFuture<None> waitIn(List<CompletableFuture<None>> waiters) {
    waiters.add(new CompletableFuture<>());
    return waiters.getLast();
  }

  private static void release(List<CompletableFuture<None>> waiters, @Nullable Failure failure) {
    for (CompletableFuture<None> waiter : waiters) {
      var _ =
          failure == null
              ? waiter.complete(None.NONE)
              : waiter.completeExceptionally(new StaylineException(failure));
    }
    waiters.clear();
  }

  private void call(AgentCall call, AgentProcess.Purpose purpose, AgentProcess.Phase phase) {
    process().phase = phase;
    boolean opens =
        purpose != AgentProcess.Purpose.INITIALIZE && purpose != AgentProcess.Purpose.LOGIN;
    if (opens) {
      enforcement.addToOpening(call, process());
    }
    boolean instructs =
        opens
            && checkpoint.instructions != null
            && requireNonNull(checkpoint.handshake).can(Handshake.Ability.SYSTEM_PROMPT);
    ledger.call(
        instructs
            ? checkpoint.dialect().instructed(call, requireNonNull(checkpoint.instructions))
            : call,
        purpose,
        null,
        null);
  }

  private AgentProcess process() {
    return requireNonNull(checkpoint.process);
  }
}
