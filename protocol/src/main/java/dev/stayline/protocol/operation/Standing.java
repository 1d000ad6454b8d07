package dev.stayline.protocol.operation;

import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.SessionState;

/** How much a session needs a person, most first. The store keeps the ranks. */
public enum Standing {
  WAITING(0),
  /** It has failed, or met a bound, and nobody has seen that. */
  FAILED(1),
  WORKING(2),
  /** It will go on by itself. */
  PAUSED(3),
  /** Its work is done, and nobody has seen that. */
  FINISHED(4),
  RESTING(5);

  private final int rank;

  Standing(int rank) {
    this.rank = rank;
  }

  public int rank() {
    return rank;
  }

  public static Standing of(SessionSummary session) {
    SessionState state = session.state();
    if (state == SessionState.CLOSED || Boolean.TRUE.equals(session.archived())) {
      return RESTING;
    }
    if (state == SessionState.REQUIRES_ACTION) {
      return WAITING;
    }
    if (session.pause() != null && session.pause().endsByItself()) {
      return PAUSED;
    }
    if (state == SessionState.STARTING || state == SessionState.RUNNING) {
      return WORKING;
    }
    if (session.unread() && hasFailed(session)) {
      return FAILED;
    }
    LastTurn last = session.lastTurn();
    // A child's work is for its parent's agent to read.
    if (session.unread()
        && session.parent() == null
        && (last == null || !last.stopReason().equals(EventData.TurnEnded.CANCELLED))) {
      return FINISHED;
    }
    return Boolean.TRUE.equals(session.background()) ? WORKING : RESTING;
  }

  /** For a session at rest. */
  public static boolean hasFailed(SessionSummary session) {
    return session.pause() != null
        || (session.lastTurn() != null && session.lastTurn().failed())
        || (session.check() != null && session.check().state() == TaskCheck.CheckState.FAILED);
  }
}
