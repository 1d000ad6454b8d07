package dev.stayline.core.session.task;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.state.Allowance;
import dev.stayline.core.session.state.Deadlines;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.turn.Requests;
import dev.stayline.core.session.turn.Turns;
import dev.stayline.ground.capacity.Time;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.EventData;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/** Stops work that has reached a bound, and denies requests that have waited too long. */
record Bounding(SessionCheckpoint checkpoint, Turns turns, Requests requests, Time time) {
  private static final long LOOK_EVERY_MILLIS = 500;

  /** Names the bound that leaves the present task no room for another turn. */
  Optional<String> usedUpForTask() {
    return checkpoint.allowances().stream()
        .flatMap(allowance -> allowance.usedUp().stream())
        .findFirst();
  }

  /** As {@link #usedUpForTask}, for a new prompt. */
  Optional<String> usedUpForSession() {
    return Optional.ofNullable(checkpoint.allowance).flatMap(Allowance::usedUp);
  }

  void requireRoom(String sessionId) {
    usedUpForSession()
        .ifPresent(bound -> {
          throw ErrorCode.BOUND_REACHED.because(
              "This session has reached its bound of %s. `stayline resume %s` allows as much again, and `stayline bounds` changes it",
              bound, sessionId);
        });
  }

  /** Says whether {@link #enforce} has something to do. */
  boolean isDue() {
    return passed().isPresent() || overdue().isPresent();
  }

  void enforce() {
    passed()
        .ifPresent(bound -> {
          OpenTurn turn = requireNonNull(checkpoint.turn);
          turn.bound = bound;
          turns.cancel(turn, EventData.BY_GATEWAY);
        });
    for (var late = overdue(); late.isPresent(); late = overdue()) {
      requests.expire(late.get(), Duration.ofSeconds(patienceSeconds().orElseThrow()));
    }
  }

  private Optional<String> passed() {
    OpenTurn turn = checkpoint.turn;
    if (turn == null || turn.deliveredMillis == null || turn.cancelling) {
      return Optional.empty();
    }
    long millis = time.wallMillis() - turn.deliveredMillis;
    return checkpoint.allowances().stream()
        .flatMap(allowance -> allowance.passed(millis, 0).stream())
        .findFirst();
  }

  private Optional<Long> patienceSeconds() {
    return checkpoint.allowances().stream()
        .flatMap(allowance -> Stream.ofNullable(allowance.bounds.requestSeconds()))
        .min(Long::compare);
  }

  private Optional<SessionCheckpoint.Request> overdue() {
    return patienceSeconds()
        .flatMap(seconds ->
            checkpoint.requests.stream()
                .filter(request ->
                    request.openedMillis() != null
                        && time.wallMillis() - request.openedMillis() >= 1000 * seconds)
                .findFirst());
  }

  boolean isWatching() {
    return (checkpoint.allowance != null || checkpoint.task.allowance != null)
        && (checkpoint.turn != null || !checkpoint.requests.isEmpty());
  }

  long deadline() {
    return isWatching() ? time.steadyMillis() + LOOK_EVERY_MILLIS : Deadlines.NEVER;
  }
}
