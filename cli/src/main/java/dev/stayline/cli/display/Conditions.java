package dev.stayline.cli.display;

import dev.stayline.protocol.conversation.Endings;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.LastTurn;
import dev.stayline.protocol.operation.Pause;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.TaskCheck;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Says how a session's work is going, where its state alone would mislead. */
public final class Conditions {
  private static final Set<SessionState> AT_REST =
      Set.of(SessionState.IDLE, SessionState.ASLEEP, SessionState.INTERRUPTED);

  private Conditions() {}

  /** Returns why the last turn failed, if it did and nothing has begun since. */
  public static Optional<String> failure(SessionState state, @Nullable LastTurn last) {
    return Optional.ofNullable(last)
        .filter(turn -> turn.failed() && AT_REST.contains(state))
        .map(turn -> Endings.reason(turn.stopReason(), turn.error()));
  }

  /** Returns the state in a word or a few. */
  public static String of(SessionState state, SessionSummary.Progress progress) {
    if (progress.pause() != null && state != SessionState.REQUIRES_ACTION) {
      return progress.pause().endsByItself() ? "paused" : "stopped";
    }
    TaskCheck.CheckState check = progress.check() == null ? null : progress.check().state();
    if (check == TaskCheck.CheckState.RUNNING && state == SessionState.RUNNING) {
      return "checking";
    }
    if (check == TaskCheck.CheckState.FAILED && AT_REST.contains(state)) {
      return "check failed";
    }
    boolean background = Boolean.TRUE.equals(progress.background()) && AT_REST.contains(state);
    if (failure(state, progress.lastTurn()).isPresent()) {
      return (state == SessionState.INTERRUPTED ? state.toString() : "failed")
          + (background ? ", background" : "");
    }
    return background
        ? "background"
        : state == SessionState.RUNNING && progress.silentSince() != null
            ? "silent"
            : state.toString();
  }

  public static String of(SessionDetail session) {
    return of(
        session.state(),
        new SessionSummary.Progress(
            session.lastTurn(), session.background(), session.silentSince()));
  }

  public static Optional<String> silence(@Nullable String since) {
    return Optional.ofNullable(since)
        .map(at -> "The agent is silent. It last said something " + Times.ago(at) + ".");
  }

  public static String of(TaskCheck check) {
    String after =
        check.fixes() == 0
            ? ""
            : check.fixes() == 1 ? " after 1 fix" : " after %d fixes".formatted(check.fixes());
    return switch (check.state()) {
      case RUNNING -> "is running";
      case PASSED -> "passed" + after;
      case FAILED -> "failed" + after;
      case STOPPED -> "was stopped";
    };
  }

  /** Says what a session is doing, or what holds it up. */
  public static Optional<String> activity(SessionSummary session) {
    return Optional.ofNullable(session.activity())
        .or(() ->
            Optional.ofNullable(session.pause())
                .map(pause ->
                    pause.until() == null
                        ? pause.message()
                        : (pause.reason() == Pause.PauseReason.USAGE_LIMIT
                                ? "usage limit"
                                : "error")
                            + "; goes on "
                            + Times.ahead(pause.until())))
        .or(() -> failure(session.state(), session.lastTurn()))
        .or(() ->
            Optional.ofNullable(session.check())
                .map(check -> "`%s` %s".formatted(check.command(), of(check))));
  }
}
