package dev.stayline.cli;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.RemoveWorktree;
import dev.stayline.protocol.operation.GitOperations.WorktreeInfo;
import dev.stayline.protocol.operation.GitOperations.WorktreeList;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "worktrees",
    description = "List the worktrees that --worktree has made.",
    subcommands = WorktreesCommand.Remove.class)
final class WorktreesCommand extends ClientCommand {
  @Override
  public Integer call() {
    WorktreeList list = ask(GitOperations.WORKTREES, None.NONE);
    if (json) {
      Io.json(list);
    } else if (list.worktrees().isEmpty()) {
      Io.note("No worktrees. `stayline chat --worktree` makes one.");
    } else {
      Io.table(
          List.of("SESSION", "BRANCH", "FOLDER", ""),
          list.worktrees().stream()
              .map(each ->
                  List.of(
                      each.sessionId(),
                      requireNonNullElse(each.branch(), "-"),
                      each.path(),
                      requireNonNullElse(
                          each.keptBecause(),
                          each.inUse() ? "its session is open" : "can be removed"))));
    }
    return DONE;
  }

  @Command(
      name = "remove",
      description =
          "Remove a worktree with its ignored files, unless it holds uncommitted work. A branch with commits of its own stays.")
  static final class Remove extends ClientCommand {
    @Parameters(paramLabel = "SESSION", description = "An id, or the start of one.")
    String session = "";

    @Option(names = "--close", description = "Close its session first, if that is open.")
    boolean close;

    @Override
    public Integer call() {
      List<String> matches =
          ask(GitOperations.WORKTREES, None.NONE).worktrees().stream()
              .map(WorktreeInfo::sessionId)
              .filter(id -> !session.isEmpty() && id.startsWith(session))
              .toList();
      RemoveWorktree removal =
          new RemoveWorktree(matches.size() == 1 ? matches.getFirst() : session);
      try {
        once(GitOperations.REMOVE_WORKTREE, removal);
      } catch (StaylineException e) {
        if (!e.is(ErrorCode.SESSION_BUSY)) {
          throw e;
        }
        if (!close) {
          throw ErrorCode.SESSION_BUSY.because(
              "Its session is still open. --close closes that for good, and keeps its history");
        }
        ask(SessionOperations.CLOSE, new SessionRef(removal.sessionId()));
        once(GitOperations.REMOVE_WORKTREE, removal);
      }
      return report(removal, "Removed the worktree of " + removal.sessionId() + ".");
    }
  }
}
