package dev.stayline.cli.history;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.SessionCommand;
import dev.stayline.cli.display.Times;
import dev.stayline.feature.workspace.rewind.RewindOperations;
import dev.stayline.feature.workspace.rewind.RewindOperations.ListTurns;
import dev.stayline.feature.workspace.rewind.RewindOperations.ListedTurn;
import dev.stayline.feature.workspace.rewind.RewindOperations.TurnList;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.text.Excerpt;
import java.util.List;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "turns", description = "List a session's turns, to rewind or fork at one.")
public final class TurnsCommand extends SessionCommand {
  static final String WHICH_TURN =
      "How many turns back, where 1 is the last, or a turn's id. `stayline turns` lists them.";

  @Option(
      names = {"-n", "--limit"},
      paramLabel = "N",
      description = "Default: ${DEFAULT-VALUE}.")
  int limit = 20;

  @Override
  public Integer call() {
    TurnList list =
        ask(RewindOperations.TURNS, new ListTurns(sessionToRead(session).sessionId(), limit));
    List<ListedTurn> turns = list.turns();
    if (json) {
      io.json(list);
    } else if (turns.isEmpty()) {
      io.note("This session has no turns.");
    } else {
      io.table(
          List.of("BACK", "TURN", "BEGUN", "PROMPT"),
          IntStream.iterate(turns.size(), back -> back > 0, back -> back - 1)
              .mapToObj(back -> row(back, turns.get(back - 1))));
    }
    return DONE;
  }

  private static List<String> row(int back, ListedTurn turn) {
    return List.of(
        "" + back, turn.submissionId(), Times.ago(turn.at()), Excerpt.of(turn.excerpt(), 80));
  }

  /** Returns the id of the turn that a person has named. */
  static String idOf(ClientCommand command, String sessionId, String given) {
    if (!given.matches("[1-9]\\d{0,2}")) {
      return given;
    }
    int back = Integer.parseInt(given);
    List<ListedTurn> turns =
        command.ask(RewindOperations.TURNS, new ListTurns(sessionId, back)).turns();
    if (turns.size() < back) {
      throw ErrorCode.NOT_FOUND.because("This session has only %s", Io.count(turns.size(), "turn"));
    }
    return turns.getLast().submissionId();
  }
}
