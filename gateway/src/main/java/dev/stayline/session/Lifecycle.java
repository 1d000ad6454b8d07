package dev.stayline.session;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.acp.AgentCall;
import dev.stayline.acp.Dialect;
import dev.stayline.acp.Handshake;
import dev.stayline.process.Exit;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.AgentExited;
import dev.stayline.protocol.event.EventData.AgentReady;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Takes a session's process from its start through the handshake, and on to its exit. */
final class Lifecycle {
  private final Facts facts;
  private final Ledger ledger;
  private final Settings settings;
  private final Surroundings world;

  // Callers that wait. Not stored: after a restart they ask again.
  private final List<CompletableFuture<None>> untilReady = new ArrayList<>();
  private final List<CompletableFuture<None>> untilExited = new ArrayList<>();

  Lifecycle(Facts facts, Ledger ledger, Settings settings, Surroundings world) {
    this.facts = facts;
    this.ledger = ledger;
    this.settings = settings;
    this.world = world;
  }

  /** Decides on a new process. The runner launches it once that is committed. */
  void start() {
    facts.process = new Facts.AgentProcess(world.ids().get());
    facts.interrupted = false;
    offer();
  }

  private void offer() {
    call(Handshake.offer(facts.acpVersion), Facts.Purpose.INITIALIZE, Facts.Phase.INITIALIZING);
  }

  /** An agent that has dropped the version offered is offered the newest. */
  void offerRefused(Failure failure) {
    if (facts.acpVersion < Handshake.NEWEST
        && failure.agentError() != null
        && failure.agentError().path("code").intValue(0) == Dialect.UNSUPPORTED_VERSION) {
      facts.acpVersion = Handshake.NEWEST;
      offer();
    } else {
      fail(failure);
    }
  }

  /**
   * Some agents keep a login only in their process, so each that asks for one is given the last.
   */
  void loginNeeded(Failure failure) {
    if (!tryLogin()) {
      fail(failure);
    }
  }

  private boolean tryLogin() {
    Optional<String> method = world.agents().lastLogin(facts.origin.agent());
    if (method.isEmpty() || process().triedLogin) {
      return false;
    }
    process().triedLogin = true;
    call(facts.dialect().logIn(method.get()), Facts.Purpose.LOGIN, Facts.Phase.INITIALIZING);
    return true;
  }

  /** Decides on a new process to which the gateway will say nothing by itself. */
  void startBare() {
    facts.process = new Facts.AgentProcess(world.ids().get());
    facts.process.phase = Facts.Phase.READY;
  }

  void initialized(JsonNode result) {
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
    facts.handshake = handshake;
    if (!facts.needsLogin || !tryLogin()) {
      openOrRestore();
    }
  }

  void openOrRestore() {
    Handshake handshake = requireNonNull(facts.handshake);
    Facts.Origin origin = facts.origin;
    String known = facts.hasContext ? facts.agentSessionId : null;
    if (known == null) {
      open();
    } else if (handshake.can(Handshake.Ability.RESUME)) {
      call(
          facts.dialect().resume(known, origin.cwd(), origin.mcpServers()),
          Facts.Purpose.RESTORE,
          Facts.Phase.RESTORING);
    } else if (handshake.can(Handshake.Ability.LOAD)) {
      call(
          facts.dialect().load(known, origin.cwd(), origin.mcpServers()),
          Facts.Purpose.RESTORE,
          Facts.Phase.RESTORING);
    } else {
      openWithoutContext("it cannot load or resume sessions");
    }
  }

  void openWithoutContext(String why) {
    process().contextLoss = why;
    open();
  }

  private void open() {
    call(
        facts.dialect().newSession(facts.origin.cwd(), facts.origin.mcpServers()),
        Facts.Purpose.OPEN,
        Facts.Phase.OPENING);
  }

  void opened(JsonNode result) {
    String agentSessionId = Json.text(result, "sessionId");
    if (agentSessionId == null) {
      fail(
          ErrorCode.AGENT_UNAVAILABLE
              .because("The agent answered session/new with no sessionId")
              .failure());
      return;
    }
    facts.agentSessionId = agentSessionId;
    facts.hasContext = false;
    String why = process().contextLoss;
    if (why != null) {
      process().contextLoss = null;
      ledger.add(
          new ContextLost(
              "The agent starts afresh and remembers nothing of this conversation, because %s. You can still read it here."
                  .formatted(why)));
    }
    settings.opened(result);
    settings.chooseWantedModel().ifPresentOrElse(this::fail, this::configure);
  }

  void restored(JsonNode result) {
    settings.opened(result);
    if (requireNonNull(facts.handshake).can(Handshake.Ability.RESUME)) {
      configure();
    } else {
      process().phase = Facts.Phase.SETTLING;
    }
  }

  void configure() {
    process().phase = Facts.Phase.CONFIGURING;
    settings.reapply();
    readyIfConfigured();
  }

  void readyIfConfigured() {
    Facts.AgentProcess process = process();
    if (process.phase == Facts.Phase.CONFIGURING
        && process.stop == null
        && process.calls.isEmpty()) {
      process.phase = Facts.Phase.READY;
      Handshake handshake = requireNonNull(facts.handshake);
      ledger.add(
          new AgentReady(
              handshake.protocolVersion(),
              handshake.name(),
              handshake.version(),
              facts.hasContext));
      release(untilReady, null);
    }
  }

  /** Gives up on a start. Those who wait are told at the exit, when standard error is known. */
  void fail(Failure failure) {
    process().failure = failure;
    stop(Facts.Stop.START_FAILED);
  }

  /** Decides to end the process, if there is one. The first reason stands. */
  void stop(Facts.Stop reason) {
    stop(reason, null);
  }

  void stop(Facts.Stop reason, @Nullable String by) {
    if (facts.process != null && facts.process.stop == null) {
      facts.process.stop = reason;
      facts.process.stoppedBy = by;
    }
  }

  /** Records the exit, and returns what went wrong, or null if the process ended as planned. */
  @Nullable Failure exited(Exit exit) {
    Facts.AgentProcess process = process();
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

  private static @Nullable Failure explain(Facts.AgentProcess process, Exit exit) {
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
            process.phase == Facts.Phase.READY ? "" : " while starting",
            said)
        .failure();
  }

  private static String lastLines(String text) {
    List<String> lines = text.lines().toList();
    return String.join("\n", lines.subList(Math.max(0, lines.size() - 10), lines.size()));
  }

  /** Completes when a start under way is over, and at once if there is none. */
  CompletableFuture<None> whenReady() {
    return facts.process == null || facts.process.phase == Facts.Phase.READY
        ? completedFuture(None.NONE)
        : waitIn(untilReady);
  }

  CompletableFuture<None> whenExited() {
    return facts.process == null ? completedFuture(None.NONE) : waitIn(untilExited);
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

  private void call(AgentCall call, Facts.Purpose purpose, Facts.Phase phase) {
    process().phase = phase;
    boolean opens = purpose == Facts.Purpose.OPEN || purpose == Facts.Purpose.RESTORE;
    boolean instructs =
        opens
            && facts.instructions != null
            && requireNonNull(facts.handshake).can(Handshake.Ability.SYSTEM_PROMPT);
    ledger.call(
        instructs ? facts.dialect().instructed(call, requireNonNull(facts.instructions)) : call,
        purpose,
        null,
        null);
  }

  private Facts.AgentProcess process() {
    return requireNonNull(facts.process);
  }
}
