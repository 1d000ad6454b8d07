package dev.stayline.core.session;

import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;

/**
 * What a session is waiting for, and until when. It follows from the checkpoint and is not stored,
 * so after a restart every wait begins again: time without a gateway is not held against an agent.
 */
final class Deadlines {
  static final long NEVER = Long.MAX_VALUE;

  /** How long an agent must be silent after {@code session/load} for its replay to be over. */
  private static final long QUIET_MILLIS = 300;

  /** What the wait is for. */
  enum Wait {
    NOTHING,
    START,
    END_OF_REPLAY,
    CANCEL,
    SLEEP
  }

  private final SessionCheckpoint checkpoint;
  private final Time time;
  private final Limits limits;
  private Wait wait = Wait.NOTHING;
  private long waitingSince;
  private long lastActive;

  Deadlines(SessionCheckpoint checkpoint, Time time, Limits limits) {
    this.checkpoint = checkpoint;
    this.time = time;
    this.limits = limits;
  }

  /** Called after everything that happens to the session. */
  void refresh() {
    lastActive = time.steadyMillis();
    Wait now = derive();
    if (now != wait) {
      wait = now;
      waitingSince = lastActive;
    }
  }

  /** Called when a process or a turn has ended, so that the next one gets a wait of its own. */
  void reset() {
    wait = Wait.NOTHING;
  }

  private Wait derive() {
    SessionCheckpoint.AgentProcess process = checkpoint.process;
    // An open request waits for a person, who may take any time.
    if (process == null || process.stop != null || !checkpoint.requests.isEmpty()) {
      return Wait.NOTHING;
    }
    if (process.phase != SessionCheckpoint.Phase.READY) {
      return process.phase == SessionCheckpoint.Phase.SETTLING ? Wait.END_OF_REPLAY : Wait.START;
    }
    if (checkpoint.turn != null) {
      return checkpoint.turn.cancelling ? Wait.CANCEL : Wait.NOTHING;
    }
    return checkpoint.canRestore() && !process.background ? Wait.SLEEP : Wait.NOTHING;
  }

  long next() {
    return switch (wait) {
      case NOTHING -> NEVER;
      case START -> waitingSince + limits.millis(Limit.START_WITHIN);
      case END_OF_REPLAY ->
          Math.min(lastActive + QUIET_MILLIS, waitingSince + limits.millis(Limit.START_WITHIN));
      case CANCEL -> waitingSince + limits.millis(Limit.CANCEL_WITHIN);
      case SLEEP -> lastActive + limits.millis(Limit.SLEEP_AFTER);
    };
  }

  Wait expired() {
    return time.steadyMillis() >= next() ? wait : Wait.NOTHING;
  }
}
