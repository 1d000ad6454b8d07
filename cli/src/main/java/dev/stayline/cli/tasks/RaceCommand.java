package dev.stayline.cli.tasks;

import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.TermsOptions;
import dev.stayline.cli.display.Amounts;
import dev.stayline.cli.display.Conditions;
import dev.stayline.cli.display.Times;
import dev.stayline.feature.race.RaceOperations;
import dev.stayline.feature.race.RaceOperations.Entrant;
import dev.stayline.feature.race.RaceOperations.FinishRace;
import dev.stayline.feature.race.RaceOperations.Lane;
import dev.stayline.feature.race.RaceOperations.RaceInfo;
import dev.stayline.feature.race.RaceOperations.RaceList;
import dev.stayline.feature.race.RaceOperations.RaceRef;
import dev.stayline.feature.race.RaceOperations.StartRace;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionSummary;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "race",
    description = "Give one prompt to several agents, compare their work, and merge the best.",
    subcommands = {
      RaceCommand.Start.class,
      RaceCommand.Show.class,
      RaceCommand.Pick.class,
      RaceCommand.Clear.class
    })
public final class RaceCommand extends ClientCommand {
  @Override
  public Integer call() {
    RaceList list = ask(RaceOperations.LIST, None.NONE);
    if (json) {
      io.json(list);
    } else if (list.races().isEmpty()) {
      io.note("No races yet. Try `stayline race start -a claude -a codex 'Fix the flaky test'`.");
    } else {
      io.table(
          List.of("RACE", "STATE", "BEGUN", "ENTRANTS", "TITLE"),
          list.races().stream()
              .map(race ->
                  List.of(
                      race.raceId(),
                      race.finished() ? "over" : "open",
                      Times.ago(race.createdAt()),
                      race.lanes().stream().map(Lane::label).collect(joining(", ")),
                      race.title())));
    }
    return DONE;
  }

  private static int show(ClientCommand command, RaceInfo race, String advice) {
    if (command.json) {
      command.io.json(race);
      return DONE;
    }
    command.io.say(race.title());
    command.io.table(
        List.of("#", "ENTRANT", "SESSION", "STATE", "CHECK", "CHANGES", "TIME", "COST"),
        IntStream.range(0, race.lanes().size()).mapToObj(i -> row(race, i)));
    race.lanes().stream()
        .filter(lane -> lane.problem() != null)
        .forEach(lane -> command.io.note(lane.label() + ": " + lane.problem()));
    command.io.note(advice);
    return DONE;
  }

  private static List<String> row(RaceInfo race, int index) {
    Lane lane = race.lanes().get(index);
    Optional<SessionSummary> session = Optional.ofNullable(lane.session());
    return List.of(
        Integer.toString(index + 1),
        lane.label(),
        session.map(SessionSummary::sessionId).orElse("-"),
        lane.sessionId().equals(race.winner())
            ? "merged"
            : race.finished()
                ? "cleared"
                : session
                    .map(each -> Conditions.of(each.state(), each.progress()))
                    .orElse("not started"),
        session.map(SessionSummary::check).map(Conditions::of).orElse("-"),
        Optional.ofNullable(lane.changes()).map(Amounts::changes).orElse("-"),
        Optional.ofNullable(lane.spent()).map(Amounts::time).orElse("-"),
        Optional.ofNullable(lane.spent()).map(Amounts::cost).orElse("-"));
  }

  /** A command about one race. */
  abstract static class OfOne extends ClientCommand {
    @Option(
        names = {"-r", "--race"},
        paramLabel = "ID",
        description = "The race's id, or its start. Default: the newest that is open.")
    @Nullable String id;

    final RaceInfo race() {
      List<RaceInfo> found =
          ask(RaceOperations.LIST, None.NONE).races().stream()
              .filter(race -> id == null ? !race.finished() : race.raceId().startsWith(id))
              .toList();
      if (found.isEmpty()) {
        throw ErrorCode.NOT_FOUND.because(
            "There is no such race open; `stayline race` lists them all");
      }
      if (found.size() > 1 && (id != null || !(this instanceof Show))) {
        throw new WrongUse(
            "Name one of these races with --race: "
                + found.stream().map(RaceInfo::raceId).collect(joining(", ")));
      }
      return ask(RaceOperations.GET, new RaceRef(found.getFirst().raceId()));
    }
  }

  @Command(name = "start", description = "Start a race, each entrant in a worktree of its own.")
  static final class Start extends ClientCommand {
    @Parameters(paramLabel = "PROMPT", arity = "1..*", description = "The prompt.")
    List<String> words = new ArrayList<>();

    @Option(
        names = {"-a", "--agent"},
        paramLabel = "AGENT[:MODEL]",
        required = true,
        split = ",",
        description = "An entrant. Give two or more.")
    List<String> entrants = new ArrayList<>();

    @Option(
        names = {"-C", "--cwd"},
        paramLabel = "FOLDER",
        description = "The repository. Default: this one.")
    @Nullable Path cwd;

    @Option(
        names = "--base",
        paramLabel = "BRANCH",
        description = "What they start from, and the winner is merged into.")
    @Nullable String base;

    @Mixin TermsOptions terms = new TermsOptions();

    @Override
    public Integer call() {
      if (entrants.size() < 2) {
        throw new WrongUse("A race needs two or more entrants, as in -a claude -a codex");
      }
      io.noteIfAtTerminal("Making %d worktrees…".formatted(entrants.size()));
      RaceInfo race =
          ask(
              RaceOperations.START,
              new StartRace(
                  String.join(" ", words),
                  io.folderOr(cwd),
                  entrants.stream()
                      .map(each -> each.split(":", 2))
                      .map(parts -> new Entrant(parts[0], parts.length > 1 ? parts[1] : null))
                      .toList(),
                  base,
                  terms.check,
                  terms.bounds(),
                  Ids.next()));
      return show(this, race, "They are at work. `stayline race show` compares them.");
    }
  }

  @Command(name = "show", description = "Compare the entrants' checks, changes, time and cost.")
  static final class Show extends OfOne {
    @Override
    public Integer call() {
      RaceInfo race = race();
      return show(
          this,
          race,
          race.finished()
              ? "It is over."
              : "`stayline diff SESSION --branch` shows one's work, and `stayline race pick NUMBER` merges it.");
    }
  }

  @Command(
      name = "pick",
      description =
          "Commit and merge one entrant's work. All are then archived, and their worktrees removed.")
  static final class Pick extends OfOne {
    @Parameters(paramLabel = "ENTRANT", description = "Its number, name or session.")
    String which = "";

    @Option(names = "--squash", description = "Merge it as one commit.")
    boolean squash;

    @Option(
        names = {"-m", "--message"},
        paramLabel = "TEXT",
        description = "The commit's message. Default: the race's title.")
    @Nullable String message;

    @Override
    public Integer call() {
      RaceInfo race = race();
      List<Lane> named =
          IntStream.range(0, race.lanes().size())
              .filter(i ->
                  List.of(
                          Integer.toString(i + 1),
                          race.lanes().get(i).label(),
                          race.lanes().get(i).sessionId())
                      .contains(which))
              .mapToObj(race.lanes()::get)
              .toList();
      if (named.size() != 1) {
        throw new WrongUse(
            "Give the entrant's number, from 1 to %d; `stayline race show` lists them"
                .formatted(race.lanes().size()));
      }
      io.noteIfAtTerminal("Merging, and clearing the rest away…");
      return show(
          this,
          ask(
              RaceOperations.FINISH,
              new FinishRace(race.raceId(), named.getFirst().sessionId(), squash, message)),
          "Merged.");
    }
  }

  @Command(
      name = "clear",
      description = "Merge nothing. All entrants are archived, and their worktrees removed.")
  static final class Clear extends OfOne {
    @Override
    public Integer call() {
      return show(
          this,
          ask(RaceOperations.FINISH, new FinishRace(race().raceId(), null, null, null)),
          "Cleared. `stayline diff SESSION` still shows what each did.");
    }
  }
}
