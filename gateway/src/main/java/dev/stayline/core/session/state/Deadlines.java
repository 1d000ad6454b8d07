package dev.stayline.core.session.state;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;

/**
 * What a session is waiting for, and until when. It follows from the checkpoint and is not stored,
 * so after a restart every wait begins again: time without a gateway is not held against an agent.
 */
public final class Deadlines {
  public static final long NEVER = Long.MAX_VALUE;

  /** How long an agent must be silent after {@code session/load} for its replay to be over. */
  private static final long QUIET_MILLIS = 300;

  /** Each attempt to restore waits this much longer than the last. */
  private static final long RESTORE_PAUSE_MILLIS = 1000;

  /** When to look for commands left running: soon after a turn, and then while there are any. */
  private static final long FIRST_LOOK_MILLIS = 1000;

  private static final long LOOK_EVERY_MILLIS = 5000;

  /** What the wait is for. */
  public enum Wait {
    NOTHING,
    START,
    RESTORE,
    RESTORE_AGAIN,
    END_OF_REPLAY,
    SILENCE,
    CANCEL,
    JOBS,
    SLEEP
  }

  private final SessionCheckpoint checkpoint;
  private final Time time;
  private final Limits limits;
  private Wait wait = Wait.NOTHING;
  private long waitingSince;
  private long lastActive;
  private long lastHeard;

  public Deadlines(SessionCheckpoint checkpoint, Time time, Limits limits) {
    this.checkpoint = checkpoint;
    this.time = time;
    this.limits = limits;
  }

  /** Called after everything that happens to the session. */
  public void refresh() {
    lastActive = time.steadyMillis();
    Wait now = derive();
    if (now != wait) {
      wait = now;
      waitingSince = lastActive;
    }
  }

  /** As {@link #refresh}, for a line from the agent. */
  public void heard() {
    refresh();
    lastHeard = lastActive;
  }

  /** Called when a process or a turn has ended, so that the next one gets a wait of its own. */
  public void reset() {
    wait = Wait.NOTHING;
  }

  private Wait derive() {
    AgentProcess process = checkpoint.process;
    // An open request waits for a person, who may take any time.
    if (process == null
        || process.stop != null
        || process.script != null
        || !checkpoint.requests.isEmpty()) {
      return Wait.NOTHING;
    }
    if (process.phase != AgentProcess.Phase.READY) {
      return switch (process.phase) {
        case RESTORING -> process.calls.isEmpty() ? Wait.RESTORE_AGAIN : Wait.RESTORE;
        case SETTLING -> Wait.END_OF_REPLAY;
        default -> Wait.START;
      };
    }
    if (checkpoint.turn != null) {
      OpenTurn turn = checkpoint.turn;
      return turn.cancelling
          ? Wait.CANCEL
          : turn.delivered && turn.silentSince == null ? Wait.SILENCE : Wait.NOTHING;
    }
    if (process.jobsUnchecked || process.hasJobs) {
      return Wait.JOBS;
    }
    return checkpoint.canRestore() && !process.background ? Wait.SLEEP : Wait.NOTHING;
  }

  public long next() {
    return switch (wait) {
      case NOTHING -> NEVER;
      case START -> waitingSince + limits.millis(Limit.START_WITHIN);
      // A long replay is no hang.
      case RESTORE -> Math.max(waitingSince, lastHeard) + limits.millis(Limit.START_WITHIN);
      case RESTORE_AGAIN ->
          waitingSince + RESTORE_PAUSE_MILLIS * requireNonNull(checkpoint.process).restoresRefused;
      case SILENCE -> Math.max(waitingSince, lastHeard) + limits.millis(Limit.SILENT_AFTER);
      case JOBS ->
          waitingSince
              + (requireNonNull(checkpoint.process).jobsUnchecked
                  ? FIRST_LOOK_MILLIS
                  : LOOK_EVERY_MILLIS);
      case END_OF_REPLAY ->
          Math.min(lastActive + QUIET_MILLIS, waitingSince + limits.millis(Limit.START_WITHIN));
      case CANCEL -> waitingSince + limits.millis(Limit.CANCEL_WITHIN);
      case SLEEP -> lastActive + limits.millis(Limit.SLEEP_AFTER);
    };
  }

  public Wait expired() {
    return time.steadyMillis() >= next() ? wait : Wait.NOTHING;
  }
}
