package dev.stayline.cli.files;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.ErrorCode;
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
public final class WorktreesCommand extends ClientCommand {
  @Override
  public Integer call() {
    WorktreeList list = ask(GitOperations.WORKTREES, None.NONE);
    if (json) {
      io.json(list);
    } else if (list.worktrees().isEmpty()) {
      io.note("No worktrees. `stayline chat --worktree` makes one.");
    } else {
      io.table(
          List.of("SESSION", "BRANCH", "FOLDER", ""),
          list.worktrees().stream()
              .map(each ->
                  List.of(
                      each.sessionId(),
                      requireNonNullElse(each.branch(), "-"),
                      each.path(),
                      standing(each))));
    }
    return DONE;
  }

  private static String standing(WorktreeInfo worktree) {
    if (worktree.keptBecause() != null) {
      return worktree.keptBecause();
    }
    if (worktree.inUse()) {
      return "its session is open";
    }
    return worktree.ignoredFiles().isEmpty() ? "can be removed" : "it has ignored files";
  }

  @Command(
      name = "remove",
      description =
          "Remove a worktree, unless it holds uncommitted work. A branch with commits of its own stays.")
  static final class Remove extends ClientCommand {
    @Parameters(paramLabel = "SESSION", description = "A session's id, or its first characters.")
    String session = "";

    @Option(names = "--close", description = "Close its session first, if that is open.")
    boolean close;

    @Option(
        names = "--delete-ignored",
        description = "Delete the files in it that git ignores, without asking.")
    boolean deleteIgnored;

    @Override
    public Integer call() {
      List<WorktreeInfo> matches =
          ask(GitOperations.WORKTREES, None.NONE).worktrees().stream()
              .filter(each -> !session.isEmpty() && each.sessionId().startsWith(session))
              .toList();
      WorktreeInfo worktree =
          matches.stream()
              .filter(each -> matches.size() == 1 || each.sessionId().equals(session))
              .findFirst()
              .orElse(null);
      RemoveWorktree removal =
          worktree == null
              ? new RemoveWorktree(session)
              : new RemoveWorktree(worktree.sessionId(), deleteIgnored);
      // All is asked before the session is closed, which cannot be undone.
      if (worktree != null && worktree.keptBecause() == null) {
        if (worktree.inUse() && !close) {
          throw ErrorCode.SESSION_BUSY.because(
              "Its session is still open. --close closes the session permanently, and keeps its history");
        }
        if (!deleteIgnored && !worktree.ignoredFiles().isEmpty()) {
          requireYes(worktree);
          removal = new RemoveWorktree(worktree.sessionId(), true);
        }
        if (worktree.inUse()) {
          ask(SessionOperations.CLOSE, new SessionRef(worktree.sessionId()));
        }
      }
      once(GitOperations.REMOVE_WORKTREE, removal);
      return report(removal, "Removed the worktree of " + removal.sessionId() + ".");
    }

    private void requireYes(WorktreeInfo worktree) {
      io.note("Git ignores these, so no commit holds them. They would be deleted:");
      worktree.ignoredFiles().forEach(path -> io.note("  " + Printable.name(path)));
      if (worktree.moreIgnoredFiles() > 0) {
        io.note("  and %,d more".formatted(worktree.moreIgnoredFiles()));
      }
      if (!io.interactive() || !io.confirm("Delete them with the worktree?")) {
        throw ErrorCode.WORKTREE_DIRTY.because(
            "The worktree is kept. --delete-ignored removes it with those files");
      }
    }
  }
}
