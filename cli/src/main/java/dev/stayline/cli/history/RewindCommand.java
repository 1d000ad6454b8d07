package dev.stayline.cli.history;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.SessionCommand;
import dev.stayline.cli.display.GitWords;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.files.DiffCommand;
import dev.stayline.feature.workspace.rewind.RewindOperations;
import dev.stayline.feature.workspace.rewind.RewindOperations.OnConflict;
import dev.stayline.feature.workspace.rewind.RewindOperations.Rewind;
import dev.stayline.feature.workspace.rewind.RewindOperations.RewindOutcome;
import dev.stayline.feature.workspace.rewind.RewindOperations.UndoRewind;
import dev.stayline.protocol.ErrorCode;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "rewind",
    description = "Take back turns and their changes to files, and keep your own edits.")
public final class RewindCommand extends SessionCommand {
  @Option(
      names = {"-t", "--turn"},
      paramLabel = "TURN",
      description = "Go back to before this turn. " + TurnsCommand.WHICH_TURN + " Default: 1.")
  @Nullable String turn;

  @Option(names = "--files-only", description = "Keep the conversation.")
  boolean filesOnly;

  @Option(names = "--conversation-only", description = "Keep the files as they are.")
  boolean conversationOnly;

  @Option(
      names = "--send",
      paramLabel = "PROMPT",
      description = "Then send this in that turn's place.")
  @Nullable String text;

  @Option(names = "--retry", description = "Then send that turn's prompt again.")
  boolean retry;

  @Option(names = "--undo", description = "Undo the last rewind.")
  boolean undo;

  @Option(names = "--dry-run", description = "Only show the diff that it would apply.")
  boolean dryRun;

  @Option(
      names = "--conflicts",
      paramLabel = "keep|overwrite",
      description = "What becomes of your edits in the same lines. Default: stop and ask.")
  @Nullable OnConflict conflicts;

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask.")
  boolean yes;

  @Override
  public Integer call() {
    if (undo && (turn != null || filesOnly || conversationOnly || text != null || retry)) {
      throw new WrongUse(
          "--undo takes back the last rewind as it was, so it takes no turn or prompt");
    }
    String id = sessionToChange(session).sessionId();
    String turnId = undo ? "" : TurnsCommand.idOf(this, id, requireNonNullElse(turn, "1"));
    RewindOutcome shown = rewind(id, turnId, null);
    if (dryRun) {
      return json ? report(shown, "") : showDiff(shown);
    }
    if (io.interactive() && !yes) {
      if (conflicts == null && !shown.conflicts().isEmpty()) {
        noteConflicts(shown);
        conflicts =
            io.confirm("Overwrite your edits in those lines? Otherwise they are kept.")
                ? OnConflict.OVERWRITE
                : OnConflict.KEEP;
        shown = rewind(id, turnId, null);
      }
      showFiles(shown);
      if (!io.confirm(undo ? undoQuestion(shown) : "Rewind %s?".formatted(turnsIn(shown)))) {
        io.note("Nothing was rewound.");
        return FAILED;
      }
    } else if (conflicts == null && !shown.conflicts().isEmpty()) {
      noteConflicts(shown);
      throw ErrorCode.MERGE_CONFLICT.because(
          "Nothing was rewound. Give --conflicts keep or --conflicts overwrite");
    } else if (!json) {
      showFiles(shown);
    }
    RewindOutcome done = rewind(id, turnId, shown.version());
    return report(
        done,
        (undo
                ? "The rewind is undone."
                : "Rewound %s. `stayline rewind %s --undo` undoes that."
                    .formatted(turnsIn(done), id))
            + (done.submissionId() == null
                ? ""
                : " `stayline log %s --follow` shows the new reply.".formatted(id)));
  }

  /** With no version, it is a preview. */
  private RewindOutcome rewind(String id, String turnId, @Nullable String version) {
    boolean preview = version == null;
    return undo
        ? once(RewindOperations.UNDO, new UndoRewind(id, preview, version, conflicts))
        : once(
            RewindOperations.REWIND,
            new Rewind(
                id,
                turnId,
                !conversationOnly,
                !filesOnly,
                preview,
                version,
                conflicts,
                text,
                null,
                retry));
  }

  private static String turnsIn(RewindOutcome outcome) {
    return Io.count(outcome.turns(), "turn");
  }

  private static String undoQuestion(RewindOutcome outcome) {
    return outcome.turns() == 0
        ? "Undo the rewind?"
        : "Undo the rewind, and take back the %s since?".formatted(turnsIn(outcome));
  }

  private int showDiff(RewindOutcome outcome) {
    new DiffCommand.View().show(this, outcome.diff());
    noteConflicts(outcome);
    io.note("That would take back %s.".formatted(turnsIn(outcome)));
    return DONE;
  }

  private void showFiles(RewindOutcome outcome) {
    outcome.diff().files().forEach(file -> io.say(GitWords.describe(file)));
    outcome
        .diff()
        .omitted()
        .forEach(each ->
            io.note(
                (each.path().equals(".") ? "" : Printable.name(each.path()) + ": ")
                    + each.reason()));
    if (!conversationOnly) {
      io.note("Ignored files, what is staged, commits and pushes are not taken back.");
    }
  }

  private void noteConflicts(RewindOutcome outcome) {
    outcome
        .conflicts()
        .forEach(
            path -> io.note("The same lines have been edited since in " + Printable.name(path)));
  }
}
