package dev.stayline.core.session.task;

import dev.stayline.core.session.process.Lifecycle;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Allowance;
import dev.stayline.core.session.state.Folders;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.core.session.state.Task;
import dev.stayline.core.session.turn.Requests;
import dev.stayline.core.session.turn.Turns;
import dev.stayline.ground.acp.RetryAdvice;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.util.List;
import java.util.Optional;

/** Takes a prompt on to its end with nobody there: through pauses and checks, and within bounds. */
public record Tasks(
    SessionCheckpoint checkpoint,
    Turns turns,
    Lifecycle lifecycle,
    Metering metering,
    Pauses pauses,
    Checks checks,
    Bounding bounding,
    SessionEnvironment environment)
    implements Turns.Listener {
  public static Tasks of(
      SessionCheckpoint checkpoint,
      Ledger ledger,
      Turns turns,
      Requests requests,
      Lifecycle lifecycle,
      SessionEnvironment environment) {
    Pauses pauses = new Pauses(checkpoint, ledger, environment);
    return new Tasks(
        checkpoint,
        turns,
        lifecycle,
        new Metering(checkpoint, ledger, environment),
        pauses,
        new Checks(checkpoint, ledger, pauses, environment),
        new Bounding(checkpoint, turns, requests, environment.time()),
        environment);
  }

  @Override
  public void began(OpenTurn turn) {
    if (turn.by != null && !turn.by.equals(EventData.BY_GATEWAY)) {
      checkpoint.task = new Task(turn.by, checkpoint.allowancesOfQueued.remove(turn.submissionId));
      checkpoint.task.promptSeq = turn.seq;
    }
    checkpoint
        .allowancesOfQueued
        .keySet()
        .removeIf(
            id -> checkpoint.queue.stream().noneMatch(queued -> queued.submissionId().equals(id)));
    checks.forget();
    // An agent that begins a turn by itself does not get past a bound by that.
    if (turn.by != null || checkpoint.pause == null || checkpoint.pause.endsByItself()) {
      pauses.drop();
    }
  }

  @Override
  public void delivered(OpenTurn turn) {
    turn.deliveredMillis = environment.time().wallMillis();
    checkpoint.task.delivered = true;
    checkpoint.allowances().forEach(allowance -> allowance.turns++);
  }

  @Override
  public void ended(OpenTurn turn, EventData.TurnEnded end) {
    boolean finished = end.stopReason().equals(EventData.TurnEnded.END_TURN);
    Optional<RetryAdvice> setback =
        Optional.ofNullable(end.error())
            .filter(_ -> !turn.cancelling && !turn.command)
            .flatMap(pauses::setbackOf);
    metering.turnEnded(turn);
    locate();
    if (finished) {
      checkpoint.task.retries = 0;
      // A bound may be passed by the very report that precedes the turn's end.
      if (!turn.command && (!turn.cancelling || turn.bound != null)) {
        checks.turnFinished();
      }
    } else if (turn.bound != null) {
      pauses.stopAt(turn.bound, pauses.goOnAfter("a bound that the user has since raised"));
      if (checkpoint.worksInBackground()) {
        lifecycle.stop(AgentProcess.Stop.SLEEP, EventData.BY_GATEWAY);
      }
    } else {
      setback.ifPresent(pauses::turnFailed);
    }
  }

  /**
   * Notes its repository and branch. The first stays, or `git init` would shed a repository's
   * rules.
   */
  public void locate() {
    if (checkpoint.place != null) {
      Optional<Folders.Checkout> checkout = environment.folders().checkoutOf(checkpoint.place);
      if (checkpoint.repository == null) {
        checkpoint.repository = checkout.map(Folders.Checkout::repository).orElse(null);
      }
      checkpoint.branch = checkout.map(Folders.Checkout::branch).orElse(null);
    }
  }

  /** Says whether a prompt has to wait for the present task. */
  public boolean holdsQueue() {
    return checkpoint.pause != null || checkpoint.isChecking();
  }

  /** Does what is due. {@code free} says whether a turn could begin, were it not for this task. */
  public void advance(boolean free) {
    String author = checkpoint.task.by;
    if (checkpoint.pause != null
        && author != null
        && environment.policy().revokedDevices().contains(author)) {
      pauses.giveUp(null);
    }
    if (bounding.isWatching()) {
      bounding.enforce();
    }
    checks.advance();
    if (!free || checkpoint.isChecking()) {
      return;
    }
    pauses
        .due()
        .ifPresent(followUp ->
            bounding
                .usedUpForTask()
                .ifPresentOrElse(
                    bound -> pauses.stopAt(bound, followUp),
                    () ->
                        turns.beginIndexed(
                            environment.ids().get(),
                            List.of(Content.text(followUp)),
                            EventData.BY_GATEWAY)));
    if (checkpoint.turn != null || checkpoint.queue.isEmpty()) {
      return;
    }
    Optional<String> bound = bounding.usedUpForSession();
    if (checkpoint.pause == null) {
      bound.ifPresent(reached -> pauses.stopAt(reached, null));
    } else if (!checkpoint.pause.endsByItself() && bound.isEmpty() && !checks.hasFailed()) {
      pauses.drop(); // The bound was the last task's own.
    }
  }

  /**
   * A new prompt takes the place of a pause, unless others are waiting their turn. A retry keeps
   * the terms of the task that failed.
   */
  public void admit(SendPrompt prompt, String submissionId, String by) {
    bounding.requireRoom(prompt.sessionId());
    if (checkpoint.queue.isEmpty()) {
      pauses.giveUp(by);
    }
    Allowance allowance = Allowance.of(prompt.check(), prompt.bounds(), by);
    Allowance earlier = checkpoint.task.allowance;
    if (allowance == null
        && earlier != null
        && submissionId.startsWith(SendPrompt.RETRY_PREFIX)
        && checkpoint.lastTurn != null
        && checkpoint.lastTurn.failed()) {
      allowance = new Allowance(earlier.check, earlier.bounds, earlier.by);
    }
    if (allowance != null) {
      checkpoint.allowancesOfQueued.put(submissionId, allowance);
    }
  }

  /** A person wants the work to go on now. */
  public void resume(String by) {
    boolean failed = checkpoint.lastTurn != null && checkpoint.lastTurn.failed();
    if (checkpoint.turn != null || checkpoint.isChecking()) {
      throw ErrorCode.SESSION_BUSY.because("The session is at work already");
    }
    if (checkpoint.pause == null
        && !failed
        && !checks.hasFailed()
        && bounding.usedUpForSession().isEmpty()) {
      throw ErrorCode.NOT_FOUND.because("Nothing holds this session up. Send it a prompt");
    }
    checkpoint.allowances().stream()
        .filter(allowance -> allowance.usedUp().isPresent())
        .forEach(Allowance::countAnew);
    String followUp =
        checkpoint.pause != null
            ? checkpoint.followUp
            : failed
                ? pauses.goOnAfter("a failure")
                : checks.hasFailed() ? checks.fixPrompt() : null;
    checkpoint.task.takeUp(by);
    pauses.drop();
    if (followUp != null) {
      pauses.sendNext(followUp);
    }
  }

  /** Gives up what the gateway would have done next. Says whether there was anything. */
  public boolean abandon(String by) {
    boolean paused = pauses.giveUp(by);
    return checks.stop(by) || paused;
  }

  public boolean isDue() {
    return pauses.due().isPresent()
        || checks.isOverdue()
        || (bounding.isWatching() && bounding.isDue());
  }

  public long deadline() {
    return Math.min(pauses.deadline(), Math.min(checks.deadline(), bounding.deadline()));
  }
}
