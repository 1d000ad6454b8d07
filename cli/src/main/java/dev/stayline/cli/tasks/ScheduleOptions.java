package dev.stayline.cli.tasks;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Subcommand.WrongUse;
import dev.stayline.cli.common.TermsOptions;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleSpec;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.TimeParser;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import java.nio.file.Path;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What may be given when a schedule is added, and changed later. */
final class ScheduleOptions {
  @Parameters(index = "0", paramLabel = "NAME", description = "The schedule's name.")
  String name = "";

  @Parameters(
      index = "1..*",
      paramLabel = "PROMPT",
      description = "What the agent is asked at each run.")
  List<String> words = new ArrayList<>();

  @Option(
      names = "--cron",
      description = "Minute, hour, day, month and weekday, as in '0 9 * * 1-5'.")
  @Nullable String cron;

  @Option(
      names = "--at",
      paramLabel = "TIME",
      description = "Once: at a time such as 03:00 or '2027-01-31 09:00', or after one such as 2h.")
  @Nullable String at;

  @Option(
      names = "--time-zone",
      paramLabel = "ZONE",
      description = "Such as Europe/Paris. Default: this machine's.")
  @Nullable String zone;

  @Option(
      names = {"-a", "--agent"},
      paramLabel = "NAME",
      description = "Default: the first that is ready.")
  @Nullable String agent;

  @Option(names = "--model", description = "One of the agent's models.")
  @Nullable String model;

  @Option(
      names = {"-C", "--cwd"},
      paramLabel = "FOLDER",
      description = "Default: this one.")
  @Nullable Path cwd;

  @Option(
      names = {"-w", "--worktree"},
      negatable = true,
      description = "Give each run a git worktree of its own.")
  @Nullable Boolean worktree;

  @Option(
      names = {"-s", "--session"},
      paramLabel = "SESSION",
      description = "Prompt this session, instead of starting one at each run.")
  @Nullable String session;

  @Mixin TermsOptions terms = new TermsOptions();

  /** Takes what is not given from the old one, if there is one. */
  ScheduleSpec spec(ClientCommand command, @Nullable ScheduleSpec before) {
    Optional<ScheduleSpec> old = Optional.ofNullable(before);
    boolean newTimes = cron != null || at != null;
    boolean fresh = agent != null || cwd != null || model != null || worktree != null;
    if ((cron != null && at != null) || (before == null && (!newTimes || words.isEmpty()))) {
      throw new WrongUse("A schedule needs a prompt, and either --cron or --at");
    }
    if (session != null && fresh) {
      throw new WrongUse(
          "--agent, --cwd, --model and --worktree are for new sessions, and do not go with --session");
    }
    if (old.map(ScheduleSpec::sessionId).isPresent() && fresh && agent == null && cwd == null) {
      throw new WrongUse(
          "This schedule prompts one session, which has its own model and folder. To start a new one at each run instead, give --agent or --cwd");
    }
    String sessionId =
        session != null
            ? command.session(session).sessionId()
            : fresh ? null : old.map(ScheduleSpec::sessionId).orElse(null);
    String itsZone =
        zone != null
            ? zone
            : old.map(ScheduleSpec::timeZone).orElse(ZoneId.systemDefault().getId());
    boolean starts = sessionId == null;
    return new ScheduleSpec(
        old.map(ScheduleSpec::name).orElse(name),
        newTimes ? cron : old.map(ScheduleSpec::cron).orElse(null),
        newTimes
            ? (at == null ? null : moment(at, TimeParser.zone(itsZone)))
            : old.map(ScheduleSpec::at).orElse(null),
        itsZone,
        !starts
            ? null
            : agent != null
                ? agent
                : old.map(ScheduleSpec::agent)
                    .orElseGet(
                        () -> command.ask(GatewayOperations.AGENTS, None.NONE).defaultAgent()),
        !starts
            ? null
            : old.map(ScheduleSpec::cwd)
                .filter(_ -> cwd == null)
                .orElseGet(() -> command.io.folderOr(cwd)),
        !starts ? null : worktree != null ? worktree : old.map(ScheduleSpec::worktree).orElse(null),
        !starts
            ? null
            : model != null || agent != null ? model : old.map(ScheduleSpec::model).orElse(null),
        sessionId,
        words.isEmpty() ? old.orElseThrow().text() : String.join(" ", words),
        terms.check != null ? terms.check : old.map(ScheduleSpec::check).orElse(null),
        terms.over(old.map(ScheduleSpec::bounds).orElse(null)));
  }

  private static String moment(String given, ZoneId zone) {
    ZonedDateTime now = ZonedDateTime.now(zone);
    OptionalLong delay = Limit.parseTime(given);
    if (delay.isPresent()) {
      return now.toInstant().plusMillis(delay.getAsLong()).toString();
    }
    if (!given.matches("([01]?\\d|2[0-3]):[0-5]\\d")) {
      return given;
    }
    ZonedDateTime today = now.with(LocalTime.parse(given.length() == 4 ? "0" + given : given));
    return (today.isAfter(now) ? today : today.plusDays(1)).toLocalDateTime().toString();
  }
}
