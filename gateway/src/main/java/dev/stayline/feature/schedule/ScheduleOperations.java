package dev.stayline.feature.schedule;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.Binder;
import dev.stayline.protocol.operation.Bounds;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import dev.stayline.protocol.text.OneLine;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations on work that starts by itself. */
@OperationGroup.Listed(as = "schedules")
public final class ScheduleOperations implements OperationGroup {
  public static final Operation<ScheduleSpec, ScheduleInfo> CREATE =
      new Operation<>(
          "schedule.create",
          Role.DRIVER,
          ScheduleSpec.class,
          ScheduleInfo.class,
          "Sends `text` once `at` a time, or by a five-field `cron`, in `timeZone` (default: the gateway's). Each run is a new session of `agent` in `cwd` or its own `worktree`, or else a prompt to the session `sessionId`. `check` and `bounds` hold for each run. It runs in the caller's name.");

  public static final Operation<None, ScheduleList> LIST =
      new Operation<>(
          "schedule.list",
          Role.OBSERVER,
          None.class,
          ScheduleList.class,
          "Lists the schedules, with their next times and their last 20 runs.");

  public static final Operation<EditSchedule, ScheduleInfo> EDIT =
      new Operation<>(
          "schedule.edit",
          Role.DRIVER,
          EditSchedule.class,
          ScheduleInfo.class,
          "Sets whether a schedule is `paused`, or replaces its `spec`, which makes the caller its author. Only its author or an owner may change, run or delete one. Its name can stand for its id.");

  public static final Operation<ScheduleRef, ScheduleInfo> RUN =
      new Operation<>(
          "schedule.run",
          Role.DRIVER,
          ScheduleRef.class,
          ScheduleInfo.class,
          "Runs a schedule now, even a paused one, unless its last run is still at work. Its times stay.");

  public static final Operation<ScheduleRef, None> DELETE =
      new Operation<>(
          "schedule.delete",
          Role.DRIVER,
          ScheduleRef.class,
          None.class,
          "Deletes a schedule. The sessions of its runs stay.");

  private static final int MAX_NAME = 100;
  private static final int MAX_TEXT = 100_000;

  private ScheduleOperations() {}

  /** What runs, and when. A stored format. */
  @Binder.Checked
  public record ScheduleSpec(
      String name,
      @Nullable String cron,
      @Nullable String at,
      @Nullable String timeZone,
      @Nullable String agent,
      @Nullable String cwd,
      @Nullable Boolean worktree,
      @Nullable String model,
      @Nullable String sessionId,
      String text,
      @Nullable String check,
      @Nullable Bounds bounds) {
    public ScheduleSpec {
      name = OneLine.of(name).strip();
      check = Bounds.checkedCommand(check);
      if (name.isEmpty() || name.length() > MAX_NAME) {
        throw ErrorCode.INVALID_PARAMS.because("'name' must be 1 to %d characters", MAX_NAME);
      }
      if (text.isBlank() || text.length() > MAX_TEXT) {
        throw ErrorCode.INVALID_PARAMS.because("'text' must be 1 to %,d characters", MAX_TEXT);
      }
      if ((cron == null) == (at == null)) {
        throw ErrorCode.INVALID_PARAMS.because("Give either 'cron' or 'at'");
      }
      if (sessionId == null
          ? agent == null || cwd == null
          : agent != null || cwd != null || model != null || Boolean.TRUE.equals(worktree)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "Give 'agent' and 'cwd' for a new session at each run, or else only 'sessionId'");
      }
    }

    ScheduleSpec in(ZoneId zone) {
      return new ScheduleSpec(
          name,
          cron,
          at,
          zone.getId(),
          agent,
          cwd,
          worktree,
          model,
          sessionId,
          text,
          check,
          bounds);
    }
  }

  public record ScheduleRef(String scheduleId) {}

  public record EditSchedule(
      String scheduleId, @Nullable Boolean paused, @Nullable ScheduleSpec spec) {}

  /**
   * A schedule.
   *
   * @param when its times, in words
   * @param next up to three instants; none while it is paused or stopped
   * @param stopped why it can run no more
   * @param runs newest first
   */
  public record ScheduleInfo(
      String scheduleId,
      String name,
      ScheduleSpec spec,
      String by,
      boolean paused,
      @Nullable String stopped,
      String when,
      List<String> next,
      List<ScheduleRun> runs) {}

  public record ScheduleList(List<ScheduleInfo> schedules) {}

  /** How a run has gone. One is skipped if the one before is still at work. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum RunResult {
    STARTING,
    WORKING,
    FINISHED,
    FAILED,
    SKIPPED;

    boolean isOver() {
      return this != STARTING && this != WORKING;
    }
  }

  /**
   * One time that has fallen due. A stored format.
   *
   * @param runId also the id of its prompt
   * @param detail why it failed or was skipped
   */
  public record ScheduleRun(
      String runId,
      String dueAt,
      String startedAt,
      RunResult result,
      @Nullable String sessionId,
      @Nullable String detail) {
    ScheduleRun ended(RunResult how, @Nullable String why) {
      return new ScheduleRun(runId, dueAt, startedAt, how, sessionId, why);
    }
  }
}
