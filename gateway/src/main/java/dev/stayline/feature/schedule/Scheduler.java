package dev.stayline.feature.schedule;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.DeviceCaller;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.schedule.ScheduleOperations.RunResult;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleRun;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleSpec;
import dev.stayline.ground.config.TimeParser;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.conversation.Endings;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.LastTurn;
import dev.stayline.protocol.operation.Pause;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.Standing;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.text.Excerpt;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs what falls due, exactly once. One commit claims a time and names the run's session and
 * prompt. Starting those is safe to repeat, so any host may finish what another has left.
 */
final class Scheduler {
  private static final Logger LOG = System.getLogger(Scheduler.class.getName());
  private static final long CLAIM_MILLIS = 120_000;
  private static final long HOST_AWAY_MILLIS = 300_000;

  /** A clock that goes back further than this was wrong, and is not waited for. */
  private static final long WRONG_CLOCK_MILLIS = 3 * 3_600_000;

  private final Core core;
  private final ScheduleTable table;
  private final Executor threads;
  private final AtomicBoolean looking = new AtomicBoolean();

  /** The runs that this gateway is starting. */
  private final Set<String> starting = ConcurrentHashMap.newKeySet();

  private volatile long lastLookMillis = Long.MAX_VALUE;

  Scheduler(Core core, ScheduleTable table, Executor threads) {
    this.core = core;
    this.table = table;
    this.threads = threads;
  }

  Instant now() {
    return Instant.ofEpochMilli(core.time().wallMillis());
  }

  String host() {
    return core.hosts().ownName().orElse("");
  }

  /** Does not block. */
  void tick() {
    if (core.lifetime().url().isDone() && looking.compareAndSet(false, true)) {
      threads.execute(() -> {
        try {
          look();
        } catch (StoreException | StaylineException e) {
          LOG.log(Level.DEBUG, "Schedules are looked at again in a moment", e);
        } finally {
          looking.set(false);
        }
      });
    }
  }

  private void look() {
    Instant now = now();
    if (lastLookMillis - now.toEpochMilli() > WRONG_CLOCK_MILLIS) {
      table
          .all()
          .forEach(
              each -> table.change(each.id, schedule -> replanIfRunInTheFuture(schedule, now)));
    }
    lastLookMillis = now.toEpochMilli();
    List<String> due = table.dueBy(now.toEpochMilli());
    if (!due.isEmpty()) {
      core.hosts().requireFresh();
    }
    for (String id : due) {
      table.change(id, schedule -> advance(schedule, now)).ifPresent(this::startIfOwn);
    }
  }

  private static void replanIfRunInTheFuture(Schedule schedule, Instant now) {
    if (schedule.spec.cron() != null
        && schedule.claimedMillis - now.toEpochMilli() > WRONG_CLOCK_MILLIS) {
      schedule.planAfter(now);
    }
  }

  private void advance(Schedule schedule, Instant now) {
    settle(schedule);
    if (schedule.openRun().filter(run -> run.result() == RunResult.STARTING).isPresent()
        && !schedule.claimedBy.equals(host())
        && Math.abs(now.toEpochMilli() - schedule.claimedMillis) > CLAIM_MILLIS) {
      schedule.claimedBy = host();
      schedule.claimedMillis = now.toEpochMilli();
    }
    Long next = schedule.nextMillis;
    if (schedule.paused || next == null || next > now.toEpochMilli()) {
      return;
    }
    if (core.devices().hasEnded(schedule.by)) {
      schedule.paused = true;
      return;
    }
    Instant due = Instant.ofEpochMilli(next);
    if (schedule.openRun().isPresent()) {
      schedule.add(
          new ScheduleRun(
              Ids.next(),
              due.toString(),
              now.toString(),
              RunResult.SKIPPED,
              null,
              "The run before had not ended"));
    } else {
      schedule.claim(due, now, host());
    }
    // From now, so that all that was missed is this one run.
    schedule.planAfter(now);
  }

  /** Notes how a run has ended, if it has. */
  void settle(Schedule schedule) {
    schedule
        .openRun()
        .filter(run -> run.result() == RunResult.WORKING)
        .ifPresent(run ->
            schedule.replace(
                run,
                core.store()
                    .session(requireNonNull(run.sessionId()))
                    .map(stored ->
                        SessionDetails.awaitsLogin(stored) ? run : judge(run, stored.summary()))
                    .orElseGet(() -> run.ended(RunResult.FAILED, "Its session was deleted"))));
  }

  private static ScheduleRun judge(ScheduleRun run, SessionSummary session) {
    boolean atWork =
        switch (session.state()) {
          case STARTING, RUNNING, REQUIRES_ACTION -> true;
          case IDLE, ASLEEP, INTERRUPTED ->
              session.pause() == null ? session.queued() > 0 : session.pause().endsByItself();
          case CLOSED -> false;
        };
    if (atWork) {
      return run;
    }
    LastTurn last = session.lastTurn();
    if (session.pause() != null) {
      return run.ended(RunResult.FAILED, session.pause().message());
    }
    if (last == null || last.stopReason().equals(EventData.TurnEnded.CANCELLED)) {
      return run.ended(RunResult.FAILED, "It was cancelled");
    }
    return !Standing.hasFailed(session)
        ? run.ended(
            RunResult.FINISHED,
            session.check() == null
                ? null
                : "Its check has " + Json.tree(session.check().state()).stringValue())
        : run.ended(
            RunResult.FAILED,
            last.failed()
                ? Excerpt.of(Endings.reason(last.stopReason(), last.error()), 300)
                : "Its check has failed");
  }

  void startIfOwn(Schedule schedule) {
    schedule
        .openRun()
        .filter(run ->
            run.result() == RunResult.STARTING
                && schedule.claimedBy.equals(host())
                && starting.add(run.runId()))
        .ifPresent(run ->
            threads.execute(() -> {
              try {
                start(schedule, run);
              } catch (StoreException | StaylineException e) {
                LOG.log(Level.DEBUG, "A run is started again in a moment", e);
              } finally {
                starting.remove(run.runId());
              }
            }));
  }

  private void start(Schedule schedule, ScheduleRun run) {
    ScheduleSpec spec = schedule.spec;
    String sessionId = requireNonNull(run.sessionId());
    try {
      DeviceCaller author = DeviceCaller.of(core, schedule.by);
      if (spec.agent() != null && core.store().session(sessionId).isEmpty()) {
        String title =
            spec.name()
                + DateTimeFormatter.ofPattern(", d MMM HH:mm", Locale.ENGLISH)
                    .withZone(TimeParser.zone(spec.timeZone()))
                    .format(Instant.parse(run.dueAt()));
        author.call(
            SessionOperations.CREATE,
            new CreateSession(
                spec.agent(),
                requireNonNull(spec.cwd()),
                title,
                null,
                sessionId,
                true,
                spec.worktree(),
                null,
                null,
                null,
                null,
                null,
                spec.model(),
                null,
                null));
      }
      // A prompt would take the place of a paused task, and nobody is there to choose that.
      Pause pause =
          core.store()
              .session(sessionId)
              .filter(_ -> core.store().submission(sessionId, run.runId()).isEmpty())
              .map(stored -> stored.summary().pause())
              .orElse(null);
      if (pause != null && spec.sessionId() != null) {
        if (pause.endsByItself()) {
          return;
        }
        throw ErrorCode.BOUND_REACHED.because(
            "Its session waits for a person. %s", pause.message());
      }
      author.call(
          TurnOperations.PROMPT,
          new SendPrompt(
              sessionId, spec.text(), null, run.runId(), null, spec.check(), spec.bounds()));
    } catch (StaylineException e) {
      // The only host that has the agent and the folder may be starting again.
      boolean hostMayBeAway =
          core.store() instanceof SharedStore
              && spec.agent() != null
              && !e.is(ErrorCode.UNAUTHENTICATED)
              && Math.abs(now().toEpochMilli() - Instant.parse(run.startedAt()).toEpochMilli())
                  < HOST_AWAY_MILLIS;
      if (DeviceCaller.mayPass(e) || hostMayBeAway) {
        throw e;
      }
      ScheduleRun failed =
          new ScheduleRun(
              run.runId(),
              run.dueAt(),
              run.startedAt(),
              RunResult.FAILED,
              spec.sessionId(),
              e.getMessage());
      table.change(
          schedule.id,
          now -> {
            if (now.runs.contains(run)) {
              now.replace(run, failed);
              now.unseenFailure = failed;
            }
          });
      return;
    }
    table.change(schedule.id, now -> now.replace(run, run.ended(RunResult.WORKING, null)));
  }
}
