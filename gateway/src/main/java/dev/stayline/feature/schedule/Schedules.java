package dev.stayline.feature.schedule;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.DeviceCaller;
import dev.stayline.core.Reporting;
import dev.stayline.core.access.Device;
import dev.stayline.core.access.LocalFolders;
import dev.stayline.feature.schedule.ScheduleOperations.EditSchedule;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleInfo;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleList;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleRef;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleRun;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleSpec;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.TimeParser;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.text.Excerpt;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The handlers of the operations on schedules. They block, each on a thread of its own. */
public record Schedules(
    Core core, LocalFolders folders, ScheduleTable table, Scheduler scheduler, Executor threads)
    implements Reporting.Problems {
  public static final Declarations DECLARATIONS = Declarations.of(ScheduleOperations.class);

  private static final int NEXT_TIMES = 3;

  /** A client's clock may be this far behind. */
  private static final Duration GRACE = Duration.ofMinutes(1);

  public static void install(Core core, LocalFolders folders) {
    Executor threads = core.lifetime().threads("schedule");
    ScheduleTable table = new ScheduleTable(core.store(), core.journal());
    Schedules schedules =
        new Schedules(core, folders, table, new Scheduler(core, table, threads), threads);
    schedules.handle(ScheduleOperations.CREATE, schedules::create);
    schedules.handle(
        ScheduleOperations.LIST,
        (_, _) -> new ScheduleList(table.all().stream().map(schedules::describe).toList()));
    schedules.handle(ScheduleOperations.EDIT, schedules::edit);
    schedules.handle(ScheduleOperations.RUN, schedules::runNow);
    schedules.handle(ScheduleOperations.DELETE, schedules::delete);
    core.reporting().addProblems(schedules);
    core.every(1, schedules.scheduler::tick);
  }

  private <I extends Record, O extends Record> void handle(
      Operation<I, O> operation, BiFunction<I, Device, O> handler) {
    core.catalogue()
        .add(
            operation,
            (in, call) ->
                CompletableFuture.supplyAsync(() -> handler.apply(in, call.device()), threads));
  }

  private ScheduleInfo create(ScheduleSpec given, Device by) {
    int most = core.limits().amount(Limit.SCHEDULES);
    if (table.all().size() >= most) {
      throw ErrorCode.QUEUE_FULL.because(
          "There are %d schedules, which is the limit 'schedules'. Delete one", most);
    }
    Schedule schedule = new Schedule(Ids.next(), checked(given, null, by), by.id());
    plan(schedule);
    audit("schedule.created", schedule, by);
    table.add(schedule);
    return describe(schedule);
  }

  private ScheduleSpec checked(ScheduleSpec spec, @Nullable String ownId, Device by) {
    if (table.all().stream()
        .anyMatch(
            other -> !other.id.equals(ownId) && other.spec.name().equalsIgnoreCase(spec.name()))) {
      throw ErrorCode.ALREADY_EXISTS.because(
          "There is a schedule named '%s' already. Edit it, or choose another name", spec.name());
    }
    String sessionId = spec.sessionId();
    if (sessionId != null) {
      var _ = core.store().session(sessionId).orElseThrow(() -> StoredSession.notFound(sessionId));
    } else if (!(core.store() instanceof SharedStore)) {
      // Among several hosts, only another may have the agent or the folder.
      String cwd = requireNonNull(spec.cwd());
      if (!folders.pin(cwd, true, by).isInRepository() && Boolean.TRUE.equals(spec.worktree())) {
        throw ErrorCode.NOT_A_REPOSITORY.because(
            "%s is in no git repository, and so can have no worktree", cwd);
      }
      core.roster().requireStartable(requireNonNull(spec.agent()), cwd);
    }
    return spec.in(TimeParser.zone(spec.timeZone()));
  }

  private void plan(Schedule schedule) {
    boolean once = schedule.spec.cron() == null;
    schedule.planAfter(once ? scheduler.now().minus(GRACE) : scheduler.now());
    if (schedule.nextMillis == null) {
      throw ErrorCode.INVALID_PARAMS.because(
          once ? "That time has passed" : "That 'cron' names no time that will ever come");
    }
  }

  private ScheduleInfo edit(EditSchedule edit, Device by) {
    String id = find(edit.scheduleId(), by).id;
    ScheduleSpec spec = edit.spec() == null ? null : checked(edit.spec(), id, by);
    Schedule changed =
        change(
            id,
            schedule -> {
              ScheduleSpec old = schedule.spec;
              if (spec != null) {
                schedule.spec = spec;
                schedule.by = by.id();
                if (!Objects.equals(old.cron(), spec.cron())
                    || !Objects.equals(old.at(), spec.at())
                    || !Objects.equals(old.timeZone(), spec.timeZone())) {
                  plan(schedule);
                }
              }
              if (Boolean.FALSE.equals(edit.paused())) {
                var _ = DeviceCaller.of(core, schedule.by);
                if (schedule.paused) {
                  schedule.planAfter(
                      scheduler.now()); // What fell due in a pause is not made up for.
                }
              }
              schedule.paused = requireNonNullElse(edit.paused(), schedule.paused);
            });
    audit("schedule.changed", changed, by);
    return describe(changed);
  }

  private ScheduleInfo runNow(ScheduleRef which, Device by) {
    Schedule claimed =
        change(
            find(which.scheduleId(), by).id,
            schedule -> {
              var _ = DeviceCaller.of(core, schedule.by);
              scheduler.settle(schedule);
              if (schedule.openRun().isPresent()) {
                throw ErrorCode.SESSION_BUSY.because(
                    "Its last run is still at work. Wait for it, or cancel that first");
              }
              schedule.claim(scheduler.now(), scheduler.now(), scheduler.host());
            });
    audit("schedule.run", claimed, by);
    scheduler.startIfOwn(claimed);
    return describe(claimed);
  }

  private None delete(ScheduleRef which, Device by) {
    Schedule schedule = find(which.scheduleId(), by);
    audit("schedule.deleted", schedule, by);
    table.delete(schedule.id);
    return None.NONE;
  }

  private Schedule change(String id, Consumer<Schedule> edit) {
    return table.change(id, edit).orElseThrow(() -> notFound(id));
  }

  private Schedule find(String idOrName, Device by) {
    Schedule found =
        table.all().stream()
            .filter(schedule ->
                schedule.id.equals(idOrName) || schedule.spec.name().equalsIgnoreCase(idOrName))
            .findFirst()
            .orElseThrow(() -> notFound(idOrName));
    if (!found.by.equals(by.id())) {
      by.require(Role.OWNER, "Changing another device's schedule");
    }
    return found;
  }

  private static StaylineException notFound(String name) {
    return ErrorCode.NOT_FOUND.because(
        "There is no schedule '%s'; `stayline schedule` lists them", Excerpt.of(name, 128));
  }

  private void audit(String action, Schedule schedule, Device by) {
    DeviceCaller.await(
        core.journal()
            .write(
                by.audit(
                    action,
                    null,
                    null,
                    schedule.spec.name() + (schedule.paused ? " (paused)" : ""))));
  }

  private ScheduleInfo describe(Schedule schedule) {
    scheduler.settle(schedule);
    Timetable times = Timetable.of(schedule.spec);
    String stopped =
        core.devices().acting(schedule.by).isPresent()
            ? null
            : "Its author, %s, may no longer act. Edit it to make it your own"
                .formatted(core.devices().nameOf(schedule.by));
    Optional<Instant> first =
        Optional.ofNullable(schedule.nextMillis)
            .filter(_ -> !schedule.paused && stopped == null)
            .map(Instant::ofEpochMilli);
    return new ScheduleInfo(
        schedule.id,
        schedule.spec.name(),
        schedule.spec,
        schedule.by,
        schedule.paused,
        stopped,
        times.inWords(),
        Stream.iterate(first, Optional::isPresent, last -> last.flatMap(times::after))
            .limit(NEXT_TIMES)
            .map(time -> time.orElseThrow().toString())
            .toList(),
        schedule.runs);
  }

  @Override
  public Stream<InboxItem> list() {
    return table.all().stream()
        .flatMap(schedule ->
            Stream.ofNullable(schedule.unseenFailure)
                .map(run ->
                    InboxItem.problem(
                        itemOf(schedule, run),
                        run.startedAt(),
                        schedule.spec.name(),
                        "This schedule could not start. " + run.detail(),
                        "#/schedules")));
  }

  private static String itemOf(Schedule schedule, ScheduleRun run) {
    return "schedule:%s:%s".formatted(schedule.id, run.runId());
  }

  @Override
  public CompletableFuture<None> dismiss(String itemId) {
    return CompletableFuture.supplyAsync(
        () -> {
          table.change(
              itemId.replaceFirst("^schedule:(\\w+):.*", "$1"),
              schedule -> {
                if (schedule.unseenFailure != null
                    && itemOf(schedule, schedule.unseenFailure).equals(itemId)) {
                  schedule.unseenFailure = null;
                }
              });
          return None.NONE;
        },
        threads);
  }
}
