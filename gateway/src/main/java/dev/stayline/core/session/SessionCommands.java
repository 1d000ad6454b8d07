package dev.stayline.core.session;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.policy.Policy;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Allowance;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.PolicyChanged;
import dev.stayline.protocol.event.EventData.SessionRenamed;
import dev.stayline.protocol.event.EventData.WorkspaceReopened;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.PolicyOperations.SetSessionRules;
import dev.stayline.protocol.operation.SessionOperations.SetTerms;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What devices ask of a session as a whole. A refused command throws before it changes anything.
 */
final class SessionCommands {
  private final Session session;
  private final SessionParts parts;
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;

  SessionCommands(Session session) {
    this.session = session;
    parts = session.parts();
    checkpoint = session.checkpoint();
    ledger = session.ledger();
  }

  void rename(String title, String by) {
    checkpoint.title = title;
    checkpoint.titledByUser = true;
    ledger.add(new SessionRenamed(title), by);
  }

  void setRules(SetSessionRules change, String by) {
    session.requireOpen();
    Policy.requireUnchanged(change.expected(), checkpoint.rules);
    List<Rule> rules = change.rules();
    checkpoint.rules = rules;
    ledger.add(new PolicyChanged(rules), by);
    ledger.audit("policy.changed", by, Rule.describe(rules));
  }

  void grant(Grant grant, boolean wanted, String by) {
    session.requireOpen();
    parts.confinement.grant(grant, wanted, by);
  }

  void move(PinnedFolder place, String by) {
    if (!place.equals(checkpoint.place)) {
      checkpoint.place = place;
      ledger.add(new WorkspaceReopened(place.root()), by);
    }
  }

  /** The snapshots of its folder have stayed with its last host. */
  void arrived(@Nullable PinnedFolder place, String by) {
    if (place != null && !place.equals(checkpoint.place)) {
      parts.changes.forgetSnapshots();
      move(place, by);
    }
  }

  /** An agent that cannot restore its conversation forgets it. */
  CompletableFuture<None> archive(String by) {
    if (checkpoint.turn != null || !checkpoint.queue.isEmpty()) {
      throw ErrorCode.SESSION_BUSY.because("The session is at work. Wait for it, or cancel first");
    }
    if (!checkpoint.archived) {
      parts.requests.cancelAll(by);
      parts.tasks.abandon(by);
      parts.lifecycle.stop(AgentProcess.Stop.SLEEP, by);
      checkpoint.awaitingLogin.clear();
      checkpoint.archived = true;
      checkpoint.unread = false;
      ledger.add(new EventData.SessionArchived(true), by);
    }
    return parts.lifecycle.whenExited();
  }

  /** {@code remade} is its folder, if that is a worktree which had to be made again. */
  void unarchive(@Nullable PinnedFolder remade, String by) {
    if (checkpoint.archived) {
      checkpoint.archived = false;
      ledger.add(new EventData.SessionArchived(false), by);
    }
    if (remade != null) {
      move(remade, by);
      parts.setup.worktreeMade();
    }
  }

  CompletableFuture<None> handOver(String agent, String by) {
    session.requireHere();
    parts.handover.to(agent, by);
    if (checkpoint.followUp != null && checkpoint.goesOnByItself()) {
      parts.tasks.pauses().sendNext(checkpoint.followUp);
    }
    return checkpoint.turn != null || checkpoint.successor == null
        ? completedFuture(None.NONE)
        : parts.lifecycle.whenExited();
  }

  CompletableFuture<String> handBack(String by) {
    if (checkpoint.handedBack == null) {
      session.atRest();
    }
    String command = parts.handover.commandOf(parts.enforcement.agent());
    CompletableFuture<None> asleep = sleep(false, by);
    parts.tasks.abandon(by);
    parts.handover.handedBack(command, by);
    return asleep.thenApply(_ -> command);
  }

  /** An agent reads its own record only as it starts. */
  CompletableFuture<None> catchUp() {
    boolean ending = checkpoint.process == null || checkpoint.process.stop != null;
    if (checkpoint.handedBack == null || !ending) {
      return completedFuture(None.NONE);
    }
    session.requireOpen();
    checkpoint.wakes = true;
    return parts.lifecycle.whenExited();
  }

  void markRead() {
    checkpoint.unread = false;
    checkpoint.readSeq = ledger.lastSeq();
  }

  void setTerms(SetTerms terms, String by) {
    session.requireOpen();
    checkpoint.allowance = Allowance.of(terms.check(), terms.bounds(), by);
    ledger.audit("session.terms", by, Json.MAPPER.writeValueAsString(terms));
  }

  /** Ends an idle process that another session needs the place of, if nothing is lost by that. */
  CompletableFuture<Boolean> makeRoom() {
    if (checkpoint.raw != null
        || checkpoint.state() != SessionState.IDLE
        || (checkpoint.hasContext && !checkpoint.canRestore())
        || parts.timeouts.lookForJobs()) {
      return completedFuture(false);
    }
    parts.lifecycle.stop(AgentProcess.Stop.SLEEP, EventData.BY_GATEWAY);
    return parts.lifecycle.whenExited().thenApply(_ -> true);
  }

  CompletableFuture<None> sleep(boolean force, String by) {
    if (checkpoint.turn != null || !checkpoint.requests.isEmpty()) {
      throw ErrorCode.SESSION_BUSY.because("The session is at work. Wait for it, or cancel first");
    }
    if (checkpoint.process != null && checkpoint.hasContext && !checkpoint.canRestore() && !force) {
      throw ErrorCode.CANNOT_RESTORE.because(
          "This agent would forget the conversation. Pass 'force' to end its process anyway");
    }
    if (!force && parts.timeouts.lookForJobs()) {
      throw ErrorCode.SESSION_BUSY.because(
          "Commands or subagents of this session are still running. Pass 'force' to end them with the agent");
    }
    parts.lifecycle.stop(AgentProcess.Stop.SLEEP, by);
    return parts.lifecycle.whenExited();
  }

  CompletableFuture<None> close(String by) {
    if (!checkpoint.closed) {
      List.copyOf(checkpoint.queue)
          .forEach(queued -> parts.queue.remove(queued.submissionId(), "closed", by));
      session.turnCommands().cancel(null, by);
      parts.lifecycle.stop(AgentProcess.Stop.CLOSED, by);
      checkpoint.closed = true;
      checkpoint.successor = null;
      session.announceState(by);
    }
    return parts.lifecycle.whenExited();
  }
}
