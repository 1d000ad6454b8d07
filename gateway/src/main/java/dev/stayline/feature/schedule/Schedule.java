package dev.stayline.feature.schedule;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.stayline.feature.schedule.ScheduleOperations.RunResult;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleRun;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleSpec;
import dev.stayline.protocol.Ids;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A schedule as it is stored, as JSON. A stored format. */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
final class Schedule {
  private static final int KEPT_RUNS = 20;

  final String id;
  ScheduleSpec spec;
  String by;
  boolean paused;

  /** The next time to fall due, in milliseconds. */
  @Nullable Long nextMillis;

  /** Newest first. At most one is not over. */
  List<ScheduleRun> runs = new ArrayList<>();

  /** The host that is starting a run, and since when. */
  String claimedBy = "";

  long claimedMillis;

  /** A run that could not start, until somebody has seen that. It has no session to show it. */
  @Nullable ScheduleRun unseenFailure;

  @JsonCreator
  Schedule(
      @JsonProperty("id") String id,
      @JsonProperty("spec") ScheduleSpec spec,
      @JsonProperty("by") String by) {
    this.id = id;
    this.spec = spec;
    this.by = by;
  }

  Optional<ScheduleRun> openRun() {
    return runs.stream().filter(run -> !run.result().isOver()).findFirst();
  }

  /** Returns when it must next be looked at. */
  @Nullable Long dueMillis() {
    return openRun().isPresent() ? Long.valueOf(0) : paused ? null : nextMillis;
  }

  /** Passes over times that have run already, as they have if the clock has gone back. */
  void planAfter(Instant now) {
    Timetable times = Timetable.of(spec);
    Set<String> done = runs.stream().map(ScheduleRun::dueAt).collect(toSet());
    Optional<Instant> next = times.after(now);
    while (next.filter(time -> done.contains(time.toString())).isPresent()) {
      next = next.flatMap(times::after);
    }
    nextMillis = next.map(Instant::toEpochMilli).orElse(null);
  }

  void add(ScheduleRun run) {
    runs.addFirst(run);
    if (runs.size() > KEPT_RUNS) {
      runs.remove(runs.size() - (runs.getLast().result().isOver() ? 1 : 2));
    }
  }

  /** Gives a run its session's id now, so that starting it twice makes one session. */
  void claim(Instant due, Instant now, String host) {
    add(
        new ScheduleRun(
            Ids.next(),
            due.toString(),
            now.toString(),
            RunResult.STARTING,
            requireNonNullElseGet(spec.sessionId(), Ids::next),
            null));
    claimedBy = host;
    claimedMillis = now.toEpochMilli();
  }

  /** It changes nothing if the run has moved on since. */
  void replace(ScheduleRun old, ScheduleRun now) {
    runs.replaceAll(run -> run.equals(old) ? now : run);
  }
}
