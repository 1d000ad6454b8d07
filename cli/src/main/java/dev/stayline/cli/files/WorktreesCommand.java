package dev.stayline.cli.files;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Amounts;
import dev.stayline.cli.display.Times;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.WorktreeOperations;
import dev.stayline.protocol.operation.WorktreeOperations.ListWorktrees;
import dev.stayline.protocol.operation.WorktreeOperations.WorktreeInfo;
import dev.stayline.protocol.operation.WorktreeOperations.WorktreeList;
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
    WorktreeList list = ask(WorktreeOperations.LIST, new ListWorktrees(true));
    if (json) {
      io.json(list);
    } else if (list.worktrees().isEmpty()) {
      io.note("No worktrees. `stayline chat --worktree` makes one.");
    } else {
      io.table(
          List.of("SESSION", "BRANCH", "SIZE", "ACTIVE", "FOLDER", ""),
          list.worktrees().stream()
              .map(each ->
                  List.of(
                      each.sessionId(),
                      requireNonNullElse(each.branch(), "-"),
                      Amounts.bytes(requireNonNullElse(each.bytes(), 0L)),
                      each.updatedAt() == null ? "-" : Times.ago(each.updatedAt()),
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
          "Remove a worktree, unless it holds uncommitted work. A branch that has not been merged stays.")
  static final class Remove extends ClientCommand {
    @Parameters(paramLabel = "SESSION", description = "A session's id, or its first characters.")
    String session = "";

    @Option(names = "--close", description = "Close its session first, if that is open.")
    boolean close;

    @Option(
        names = "--delete-ignored",
        description = "Delete the files in it that git ignores, without asking.")
    boolean deleteIgnored;

    @Option(names = "--skip-cleanup", description = "Do not run the repository's clean-up command.")
    boolean skipCleanup;

    @Override
    public Integer call() {
      List<String> matches =
          ask(WorktreeOperations.LIST, new ListWorktrees(null)).worktrees().stream()
              .map(WorktreeInfo::sessionId)
              .filter(id -> !session.isEmpty() && id.startsWith(session))
              .toList();
      String id = matches.size() == 1 ? matches.getFirst() : session;
      new WorktreeRemover(this, deleteIgnored, skipCleanup)
          .remove(
              id,
              () -> {
                if (!close) {
                  throw ErrorCode.SESSION_BUSY.because(
                      "Its session is still open. --close closes it permanently, and `stayline archive --remove-worktree` puts it away");
                }
                ask(SessionOperations.CLOSE, new SessionRef(id));
              });
      return report(new SessionRef(id), "Removed the worktree of " + id + ".");
    }
  }
}
