package dev.stayline.cli.files;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.display.GitWords;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.BranchList;
import dev.stayline.protocol.operation.GitOperations.CommitPage;
import dev.stayline.protocol.operation.GitOperations.GitStatus;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.GitOperations.ReadLog;
import dev.stayline.protocol.operation.GitOperations.ReadStatus;
import dev.stayline.protocol.operation.GitOperations.StatusEntry;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import dev.stayline.protocol.operation.WorktreeOperations;
import dev.stayline.protocol.operation.WorktreeOperations.BranchStanding;
import dev.stayline.protocol.operation.WorktreeOperations.PushBranch;
import dev.stayline.protocol.operation.WorktreeOperations.Pushed;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "git",
    description =
        "See, commit, discard and push the git changes in a session's folder. With no subcommand, show the status.",
    subcommands = {
      GitCommand.ShowStatus.class,
      GitCommand.ShowDiff.class,
      GitCommand.ShowLog.class,
      GitCommand.ShowBranches.class,
      CommitCommand.class,
      DiscardCommand.class,
      DiscardCommand.Undo.class,
      UpdateCommand.class,
      GitCommand.Push.class
    })
public final class GitCommand extends FolderCommand {
  @Override
  public Integer call() {
    return status(this);
  }

  private static int status(FolderCommand command) {
    String sessionId = command.sessionId();
    GitStatus status = command.ask(GitOperations.STATUS, new ReadStatus(sessionId, null, null));
    List<String> lines = new ArrayList<>();
    lines.add(
        (status.branch() == null
                ? "Detached at " + GitWords.brief(requireNonNullElse(status.head(), ""))
                : "On " + status.branch())
            + (status.head() == null ? ", with no commits" : "")
            + (status.upstream() == null
                ? ""
                : ", %d ahead of and %d behind %s"
                    .formatted(status.ahead(), status.behind(), status.upstream())));
    if (!command.json) {
      standingOf(command, sessionId).map(GitWords::describe).ifPresent(lines::add);
    }
    for (StatusEntry entry : status.entries()) {
      String state =
          Stream.of(entry.staged() == null ? null : entry.staged() + " (staged)", entry.unstaged())
              .filter(Objects::nonNull)
              .map(Object::toString)
              .collect(joining(", "));
      lines.add(
          "  %-18s %s%s"
              .formatted(
                  state,
                  entry.oldPath() == null ? "" : Printable.name(entry.oldPath()) + " → ",
                  Printable.name(entry.path())));
    }
    return command.report(
        status,
        String.join("\n", lines)
            + (status.truncated()
                ? "\n  and more"
                : status.entries().isEmpty() ? "\nNothing to commit." : ""));
  }

  /** Returns nothing for a session that has no worktree, or whose worktree has no base now. */
  static Optional<BranchStanding> standingOf(ClientCommand command, String sessionId) {
    try {
      return Optional.of(command.ask(WorktreeOperations.GET, new SessionRef(sessionId)));
    } catch (StaylineException e) {
      if (Stream.of(ErrorCode.NOT_FOUND, ErrorCode.GIT_FAILED, ErrorCode.NOT_AVAILABLE)
          .anyMatch(e::is)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  @Command(
      name = "push",
      description = "Push the session's branch, with the credentials of the gateway's user.")
  static final class Push extends FolderCommand {
    @Option(names = "--base", description = "Push the worktree's base instead, as after a merge.")
    boolean base;

    @Option(
        names = "--force",
        description = "Replace the remote's commits, if this repository has seen them all.")
    boolean force;

    @Override
    public Integer call() {
      Pushed pushed =
          once(
              WorktreeOperations.PUSH,
              new PushBranch(sessionToChange(givenSession()).sessionId(), base, force));
      return report(pushed, GitWords.describe(pushed));
    }
  }

  @Command(name = "status", description = "Show the branch and the changed files.")
  static final class ShowStatus extends FolderCommand {
    @Override
    public Integer call() {
      return status(this);
    }
  }

  @Command(name = "diff", description = "Compare the files, untracked ones too, with HEAD.")
  static final class ShowDiff extends FolderCommand {
    @Option(names = "--staged", description = "Only what is staged.")
    boolean staged;

    @Option(
        names = "--base",
        paramLabel = "BRANCH",
        description = "Compare with the commit where HEAD branched off from this branch.")
    @Nullable String base;

    @Option(names = "--commit", paramLabel = "ID", description = "Show what this commit changed.")
    @Nullable String commit;

    @Mixin final DiffCommand.View view = new DiffCommand.View();

    @Override
    public Integer call() {
      return view.show(
          this,
          ask(
              GitOperations.DIFF,
              new ReadDiff(sessionId(), null, staged, base, commit, view.paths)));
    }
  }

  @Command(name = "log", description = "List commits, newest first.")
  static final class ShowLog extends FolderCommand {
    @Parameters(arity = "0..1", paramLabel = "REVISION", description = "Default: HEAD.")
    @Nullable String revision;

    @Option(
        names = {"-n", "--limit"},
        paramLabel = "N",
        description = "Default: ${DEFAULT-VALUE}; at most 200.")
    int limit = 20;

    @Override
    public Integer call() {
      CommitPage page =
          ask(GitOperations.LOG, new ReadLog(sessionId(), null, revision, null, null, limit));
      return report(
          page,
          page.commits().isEmpty()
              ? "No commits."
              : page.commits().stream().map(GitWords::describe).collect(joining("\n")));
    }
  }

  @Command(name = "branches", description = "List branches, the most recently changed first.")
  static final class ShowBranches extends FolderCommand {
    @Override
    public Integer call() {
      BranchList list = ask(GitOperations.BRANCHES, new WorkspaceRef(sessionId(), null));
      return report(
          list,
          list.branches().isEmpty()
              ? "No branches."
              : list.branches().stream()
                  .map(branch ->
                      (branch.current() ? "* " : "  ")
                          + GitWords.brief(branch.commit())
                          + "  "
                          + branch.name())
                  .collect(joining("\n")));
    }
  }
}
