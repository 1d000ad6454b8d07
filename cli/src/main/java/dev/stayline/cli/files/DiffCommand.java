package dev.stayline.cli.files;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.display.GitWords;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.display.Style;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.ReadChanges;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.WorktreeOperations;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "diff", description = "Show what a session's turns have changed in its folder.")
public final class DiffCommand extends ClientCommand {
  @Parameters(arity = "0..1", paramLabel = "SESSION", description = FolderCommand.WHICH_SESSION)
  @Nullable String session;

  @Option(names = "--last", description = "Only what the last turn changed.")
  boolean last;

  @Option(
      names = "--turn",
      paramLabel = "ID",
      description = "Only what the turn with this submission id changed.")
  @Nullable String turn;

  @Option(
      names = "--branch",
      description = "All that a worktree has and its base lacks, committed or not.")
  boolean branch;

  @Mixin final View view = new View();

  @Override
  public Integer call() {
    if (branch) {
      if (last || turn != null) {
        throw new WrongUse("Give only one of --branch, --last and --turn");
      }
      String id = sessionToRead(session).sessionId();
      String base = ask(WorktreeOperations.GET, new SessionRef(id)).base();
      return view.show(
          this, ask(GitOperations.DIFF, new ReadDiff(id, null, null, base, null, view.paths)));
    }
    return view.show(
        this,
        ask(
            GitOperations.CHANGES,
            new ReadChanges(sessionToRead(session).sessionId(), turn, last, view.paths)));
  }

  /** How much of a diff to show. */
  public static final class View {
    @Option(names = "--stat", description = "Only the files, and how many lines.")
    boolean stat;

    @Option(
        names = "--path",
        paramLabel = "PATH",
        description = "Only this file or folder. May be repeated.")
    @Nullable List<String> paths;

    public int show(Subcommand command, Diff diff) {
      if (command.json) {
        return command.report(diff, "");
      }
      Io io = command.io;
      for (FileDiff file : diff.files()) {
        if (stat || file.patch() == null) {
          io.say(GitWords.describe(file));
        } else if (io.colour()) {
          int hunk = 0;
          for (String line : Printable.text(file.patch()).lines().toList()) {
            String shown =
                line.startsWith("@@ ") && file.version() != null
                    ? line + "  (hunk " + ++hunk + ")"
                    : line;
            io.out().println(styleOf(line).paint(shown, true));
          }
        } else {
          io.content(file.patch());
        }
      }
      diff.omitted().forEach(omission -> io.note(GitWords.describe(omission)));
      if (diff.truncated()) {
        io.note(
            "The diff is too large to show whole. --path shows any one file's patch, up to 4 MiB.");
      } else if (diff.files().isEmpty() && diff.omitted().isEmpty()) {
        io.note("No changes, unless in files that git ignores.");
      }
      return Subcommand.DONE;
    }

    private static Style styleOf(String line) {
      return line.startsWith("+")
          ? Style.GOOD
          : line.startsWith("-") ? Style.BAD : line.startsWith(" ") ? Style.PLAIN : Style.FAINT;
    }
  }
}
