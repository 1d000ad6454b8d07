package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.capacity.MemoryAccount;
import dev.stayline.ground.capacity.MemoryBudget;
import dev.stayline.ground.process.Exit;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.event.EventData.StateChanged;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A session's state machine. Commands, the agent's lines, its exit and the time go in; events and
 * lines for the agent come out through the {@link Ledger}. It writes nothing and starts nothing by
 * itself, and one thread uses it at a time.
 */
final class Session {

  private final String id;
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final SessionParts parts;
  private @Nullable SessionState announced;
  private MemoryAccount promptMemory = new MemoryAccount(null, () -> {});

  /** The gateway is stopping its agents: prompts not yet delivered wait for the next start. */
  private boolean halted;

  Session(
      String id,
      SessionCheckpoint checkpoint,
      @Nullable StoredSession stored,
      SessionEnvironment environment) {
    this.id = id;
    this.checkpoint = checkpoint;
    parts = new SessionParts(id, checkpoint, stored, environment);
    ledger = parts.ledger;
    announced = stored == null ? null : checkpoint.state();
  }

  /** Decides on the first process. */
  void start() {
    parts.tasks.locate();
    parts.setup.worktreeMade();
    parts.lifecycle.start();
  }

  /** Rebuilds a session exactly as it was committed. Call {@link #proceed} to carry on. */
  static Session restore(StoredSession stored, SessionEnvironment environment) {
    Session session =
        new Session(
            stored.row().summary().sessionId(),
            SessionCheckpoint.read(stored),
            stored,
            environment);
    session.parts.modelCalls.inheritCalls();
    return session;
  }

  String id() {
    return id;
  }

  SessionCheckpoint checkpoint() {
    return checkpoint;
  }

  /** Returns this session, unless it is a raw process, which only its owner may steer. */
  Session managed() {
    if (checkpoint.raw != null) {
      throw ErrorCode.NOT_OWNED.because(
          "This is a raw process, which its owner steers with the process.* operations");
    }
    return this;
  }

  boolean isHalted() {
    return halted;
  }

  SessionParts parts() {
    return parts;
  }

  SessionCommands commands() {
    return new SessionCommands(this);
  }

  TurnCommands turnCommands() {
    return new TurnCommands(this);
  }

  Ledger ledger() {
    return ledger;
  }

  /**
   * Does whatever has become possible. Every input that may change the checkpoint is followed by
   * this.
   */
  void proceed() {
    ledger.checkpointMayHaveChanged();
    parts.modelCalls.recordInherited();
    parts.voidPrompts.drop();
    if (!halted) {
      parts.handover.advance();
      wakeIfDue();
      parts.tasks.advance(isFree());
    }
    if (mayBeginTurn()
        && !checkpoint.queue.isEmpty()
        && hasMemoryFor(checkpoint.queue.getFirst().seq())) {
      SessionDetail.QueuedPrompt next = checkpoint.queue.getFirst();
      parts.turns.beginIndexed(next.submissionId(), parts.queue.contentOf(next), next.by());
      checkpoint.queue.removeFirst();
    }
    if (!halted) {
      parts.setup.advance();
    }
    OpenTurn turn = checkpoint.turn;
    if (turn != null && !turn.delivered && !halted && checkpoint.setup == null) {
      advance(turn);
    }
    announceState(null);
    parts.admission.review();
    parts.changes.review();
    parts.enforcement.review();
    parts.confinement.review();
    parts.modelCalls.review();
    parts.deadlines.refresh();
  }

  void announceState(@Nullable String by) {
    SessionState state = checkpoint.state();
    if (state != announced) {
      announced = state;
      ledger.add(new StateChanged(state), by);
    }
  }

  boolean mayBeginTurn() {
    return isFree() && !parts.tasks.holdsQueue();
  }

  /** Turns from the agent's own program come first, unless it has just failed to start. */
  private boolean isFree() {
    return checkpoint.turn == null
        && !halted
        && checkpoint.successor == null
        && !checkpoint.closed
        && (!checkpoint.isBehindAgent() || (checkpoint.interrupted && !checkpoint.queue.isEmpty()));
  }

  private void wakeIfDue() {
    checkpoint.wakes &= !checkpoint.closed && !checkpoint.archived;
    boolean heldUp = checkpoint.turn == null && !checkpoint.queue.isEmpty() && !isFree();
    if (checkpoint.process == null && checkpoint.setup == null && (checkpoint.wakes || heldUp)) {
      parts.lifecycle.start();
    }
  }

  /** Takes a turn as far as it can go towards its agent. */
  private void advance(OpenTurn turn) {
    AgentProcess process = checkpoint.process;
    if (process == null && checkpoint.isBehindAgent()) {
      Failure why =
          ErrorCode.AGENT_UNAVAILABLE
              .because("The agent could not be started, to read what was said in its own program")
              .failure();
      parts.turns.end(TurnEnded.ERROR, null, why);
      checkpoint.interrupted = !checkpoint.queue.isEmpty();
      proceed();
    } else if (process == null) {
      parts.lifecycle.start();
    } else if (process.ready() && parts.enforcement.needsRestart(turn)) {
      restart("the new rules hold");
    } else if (process.ready()
        && !process.dying
        && !parts.changes.holdsBack(turn)
        && !awaitsCommit(turn)
        && hasMemoryFor(turn.seq)) {
      if (parts.confinement.needsRestart()) {
        restart("its sandbox is up to date");
        return;
      }
      if (process.promptedMillis == null) {
        process.promptedMillis = parts.environment.time().wallMillis();
      }
      parts.tasks.locate();
      parts.turns.deliver(turn);
      if (checkpoint.turn == null) {
        proceed(); // It could not be delivered, so the next is due.
      } else {
        parts.steering.interruptIfDue(turn);
      }
    }
  }

  /** A briefing is written from the store, which must have all that came before the turn. */
  private boolean awaitsCommit(OpenTurn turn) {
    return checkpoint.owesBriefing && !ledger.hasSaved(turn.seq);
  }

  /** Called after each commit. */
  void saved(long seq) {
    boolean waited = checkpoint.turn != null && awaitsCommit(checkpoint.turn);
    ledger.saved(seq);
    if (waited) {
      proceed();
    }
  }

  private void restart(String soThat) {
    if (checkpoint.worksInBackground()) {
      ledger.notice(
          "The agent is started again so that %s, which ends its background work."
              .formatted(soThat));
    }
    parts.lifecycle.stop(AgentProcess.Stop.RESTART);
  }

  /** Has large prompts wait for this memory before they are read back from the store. */
  void readPromptsWith(MemoryAccount memory) {
    promptMemory = memory;
  }

  private boolean hasMemoryFor(long promptSeq) {
    int bytes = promptMemory.isAsking() ? 0 : ledger.bytesToRecall(promptSeq);
    boolean heavy = promptMemory.isAsking() || MemoryBudget.OF_PROCESS.isHeavy(bytes);
    return !heavy || promptMemory.takeForLarge(bytes);
  }

  /** Returns this session, unless it is at work or its conversation is elsewhere. */
  Session atRest() {
    requireHere();
    if (checkpoint.turn != null
        || !checkpoint.queue.isEmpty()
        || !checkpoint.requests.isEmpty()
        || checkpoint.successor != null
        || checkpoint.isChecking()
        || checkpoint.runsScript()) {
      throw ErrorCode.SESSION_BUSY.because("The session is at work. Wait for it, or cancel first");
    }
    return this;
  }

  void requireHere() {
    requireOpen();
    if (checkpoint.isBehindAgent()) {
      throw ErrorCode.SESSION_BUSY.because(
          "This conversation is in the agent's own program. `stayline handback --done %s` brings it back",
          id);
    }
  }

  CompletableFuture<None> whenReady() {
    return parts.lifecycle.whenReady();
  }

  /** Ends the process, and starts no other while this gateway runs. */
  CompletableFuture<None> halt(String by) {
    halted = true;
    parts.lifecycle.stop(AgentProcess.Stop.GATEWAY_STOPPED, by);
    return parts.lifecycle.whenExited();
  }

  void requireOpen() {
    if (checkpoint.closed) {
      throw ErrorCode.SESSION_CLOSED.because("This session is closed. Start a new one");
    }
    if (checkpoint.archived) {
      throw ErrorCode.SESSION_ARCHIVED.because(
          "This session is archived. `stayline unarchive %s` brings it back", id);
    }
  }

  void launched() {
    requireNonNull(checkpoint.process).launched = true;
    parts.admission.leave();
    ledger.checkpointMayHaveChanged();
  }

  void dying() {
    ledger.checkpointMayHaveChanged();
    requireNonNull(checkpoint.process).dying = true;
  }

  void launchFailed(Failure failure) {
    parts.lifecycle.fail(failure);
    exited(new Exit(null, ""));
  }

  /** Takes the end of the process, after its last line. A delivered prompt is never sent again. */
  void exited(Exit exit) {
    boolean wasReady = requireNonNull(checkpoint.process).phase == AgentProcess.Phase.READY;
    AgentProcess process = checkpoint.process;
    parts.confinement.workEnded();
    if (checkpoint.runsScript()) {
      parts.setup.exited(exit);
      if (checkpoint.setup == null && !halted && !checkpoint.closed && !checkpoint.archived) {
        parts.lifecycle.start();
      }
      proceed();
      return;
    }
    parts.requests.abandonAll();
    parts.extensions.processEnded();
    Failure failure = parts.lifecycle.exited(exit);
    if (checkpoint.raw != null) {
      parts.raw.exited(failure);
    }
    OpenTurn turn = checkpoint.turn;
    boolean startFailed = failure != null && !wasReady;
    // A prompt that came while the process was being put away waits for the next one.
    boolean endsTurn = turn != null && (turn.delivered || startFailed);
    if (turn != null && endsTurn) {
      parts.turns.end(
          turn.cancelling
              ? TurnEnded.CANCELLED
              : startFailed ? TurnEnded.ERROR : TurnEnded.INTERRUPTED,
          null,
          failure);
    }
    boolean planned =
        process.stop == AgentProcess.Stop.SLEEP
            || process.stop == AgentProcess.Stop.RESTART
            || process.stop == AgentProcess.Stop.START_CANCELLED;
    checkpoint.interrupted = endsTurn || startFailed || (!planned && !checkpoint.canRestore());
    if (process.stop == AgentProcess.Stop.RESTART
        && checkpoint.contextLoss != null
        && !halted
        && !checkpoint.closed) {
      parts.lifecycle
          .start(); // At once, so that the loss is announced before the user's next prompt.
    }
    parts.deadlines.reset();
    proceed();
  }

  /** Returns the steady time at which {@link #tick} has something to do. */
  long deadline() {
    return Math.min(
        Math.min(parts.deadlines.next(), parts.confinement.deadline()),
        Math.min(parts.tasks.deadline(), parts.admission.deadline()));
  }

  void tick() {
    boolean swept = parts.confinement.tick();
    boolean admitted = parts.admission.tick();
    if (parts.timeouts.tick() || swept || admitted || (!halted && parts.tasks.isDue())) {
      proceed();
    }
  }
}
