package dev.stayline.cli.tasks;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Times;
import dev.stayline.feature.schedule.ScheduleOperations;
import dev.stayline.feature.schedule.ScheduleOperations.EditSchedule;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleInfo;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleList;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleRef;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleRun;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleSpec;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Bounds;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.text.Excerpt;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "schedule",
    description = "List the work that starts by itself, or add to it.",
    subcommands = {
      ScheduleCommand.Add.class,
      ScheduleCommand.Show.class,
      ScheduleCommand.Edit.class,
      ScheduleCommand.Suspend.class,
      ScheduleCommand.Resume.class,
      ScheduleCommand.Run.class,
      ScheduleCommand.Remove.class
    })
public final class ScheduleCommand extends ClientCommand {
  @Override
  public Integer call() {
    ScheduleList list = ask(ScheduleOperations.LIST, None.NONE);
    if (json) {
      io.json(list);
    } else if (list.schedules().isEmpty()) {
      io.note(
          "No schedules yet. Try `stayline schedule add nightly --cron '0 3 * * *' -w 'Update the dependencies'`.");
    } else {
      io.table(
          List.of("NAME", "WHEN", "NEXT", "LAST RUN"),
          list.schedules().stream()
              .map(each ->
                  List.of(
                      each.name(),
                      each.when(),
                      next(each),
                      each.runs().stream().findFirst().map(ScheduleCommand::outcome).orElse("-"))));
    }
    return DONE;
  }

  private static String next(ScheduleInfo schedule) {
    return schedule.stopped() != null
        ? "stopped"
        : schedule.paused()
            ? "paused"
            : schedule.next().stream().findFirst().map(Times::ahead).orElse("done");
  }

  private static String outcome(ScheduleRun run) {
    return "%s, %s%s"
        .formatted(
            Json.tree(run.result()).stringValue(),
            Times.ago(run.startedAt()),
            run.detail() == null ? "" : ": " + Excerpt.of(run.detail(), 160));
  }

  private static String summary(ScheduleInfo schedule) {
    return "%s runs %s. Next: %s".formatted(schedule.name(), schedule.when(), next(schedule));
  }

  /** A command about one schedule. */
  abstract static class OfOne extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "The schedule.")
    String name = "";
  }

  private static ScheduleInfo find(ClientCommand command, String name) {
    return command.ask(ScheduleOperations.LIST, None.NONE).schedules().stream()
        .filter(each -> each.name().equalsIgnoreCase(name) || each.scheduleId().equals(name))
        .findFirst()
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "There is no schedule '%s'; `stayline schedule` lists them", name));
  }

  @Command(name = "add", description = "Add a schedule.")
  static final class Add extends ClientCommand {
    @Mixin ScheduleOptions fields = new ScheduleOptions();

    @Override
    public Integer call() {
      ScheduleInfo made = once(ScheduleOperations.CREATE, fields.spec(this, null));
      return report(made, summary(made));
    }
  }

  @Command(name = "edit", description = "Change what is given, and keep the rest.")
  static final class Edit extends ClientCommand {
    @Mixin ScheduleOptions fields = new ScheduleOptions();

    @Override
    public Integer call() {
      ScheduleInfo old = find(this, fields.name);
      ScheduleInfo now =
          ask(
              ScheduleOperations.EDIT,
              new EditSchedule(old.scheduleId(), null, fields.spec(this, old.spec())));
      return report(now, summary(now));
    }
  }

  @Command(name = "show", description = "Show a schedule, with its next times and its past runs.")
  static final class Show extends OfOne {
    @Override
    public Integer call() {
      ScheduleInfo schedule = find(this, name);
      ScheduleSpec what = schedule.spec();
      return report(
          schedule,
          Stream.of(
                  Stream.of(
                      schedule.name() + " runs " + schedule.when(),
                      what.sessionId() != null
                          ? "In the session " + what.sessionId()
                          : "With %s in %s%s"
                              .formatted(
                                  what.agent(),
                                  Boolean.TRUE.equals(what.worktree()) ? "a worktree of " : "",
                                  what.cwd()),
                      "Prompt: " + what.text(),
                      BoundsCommand.describe(
                          what.check(), requireNonNullElse(what.bounds(), Bounds.NONE)),
                      requireNonNullElse(
                          schedule.stopped(), schedule.paused() ? "It is paused" : "")),
                  schedule.next().stream().map(time -> "Next: " + Times.ahead(time)),
                  schedule.runs().stream()
                      .map(run ->
                          "Run: %s  %s"
                              .formatted(requireNonNullElse(run.sessionId(), "-"), outcome(run))))
              .flatMap(lines -> lines)
              .filter(line -> !line.isEmpty())
              .collect(joining("\n")));
    }
  }

  @Command(name = "pause", description = "Start no more runs for now.")
  static final class Suspend extends OfOne {
    @Override
    public Integer call() {
      return report(
          ask(ScheduleOperations.EDIT, new EditSchedule(name, true, null)),
          "Paused. A run that is at work goes on.");
    }
  }

  @Command(name = "resume", description = "Go on with a paused schedule, from its next time.")
  static final class Resume extends OfOne {
    @Override
    public Integer call() {
      ScheduleInfo now = ask(ScheduleOperations.EDIT, new EditSchedule(name, false, null));
      return report(now, summary(now));
    }
  }

  @Command(name = "run", description = "Run it now.")
  static final class Run extends OfOne {
    @Override
    public Integer call() {
      ScheduleInfo now = once(ScheduleOperations.RUN, new ScheduleRef(name));
      return report(
          now, "It is starting, in the session " + now.runs().getFirst().sessionId() + ".");
    }
  }

  @Command(name = "remove", description = "Delete a schedule. The sessions of its runs stay.")
  static final class Remove extends OfOne {
    @Override
    public Integer call() {
      return report(once(ScheduleOperations.DELETE, new ScheduleRef(name)), "Removed.");
    }
  }
}
