package dev.stayline.cli.files;

import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.DiscardChanges;
import dev.stayline.protocol.operation.GitOperations.Discarded;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.GitOperations.UndoDiscard;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "discard",
    description =
        "Take back the uncommitted changes in these paths. `stayline git undiscard` undoes that.")
final class DiscardCommand extends FolderCommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description = "From the session's folder; . is all of it.")
  List<String> paths = new ArrayList<>();

  @Mixin final HunkOption part = new HunkOption();

  @Override
  public Integer call() {
    SessionDetail where = sessionToChange(givenSession());
    List<String> wanted = paths.stream().map(path -> pathIn(where, path)).toList();
    List<FileDiff> files =
        ask(GitOperations.DIFF, new ReadDiff(where.sessionId(), null, null, null, null, wanted))
            .files()
            .stream()
            .filter(file -> file.version() != null)
            .toList();
    if (files.isEmpty()) {
      throw ErrorCode.NOT_FOUND.because("There is nothing to discard in those paths");
    }
    Discarded done =
        once(GitOperations.DISCARD, new DiscardChanges(where.sessionId(), part.choose(files)));
    return report(
        done,
        "Discarded in %s:%s\nTo undo it: stayline git undiscard -s %s %s"
            .formatted(
                Printable.name(where.cwd()), listed(done), where.sessionId(), done.discardId()));
  }

  private static String listed(Discarded done) {
    return done.paths().stream().map(path -> "\n  " + Printable.name(path)).collect(joining());
  }

  @Command(name = "undiscard", description = "Bring back what a discard took.")
  static final class Undo extends FolderCommand {
    @Parameters(arity = "0..1", paramLabel = "ID", description = "Default: the last.")
    @Nullable String id;

    @Override
    public Integer call() {
      Discarded done =
          once(
              GitOperations.UNDISCARD,
              new UndoDiscard(sessionToChange(givenSession()).sessionId(), id));
      return report(done, "Brought back:" + listed(done));
    }
  }
}
