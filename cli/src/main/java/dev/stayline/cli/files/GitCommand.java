package dev.stayline.cli.files;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.BranchList;
import dev.stayline.protocol.operation.GitOperations.Commit;
import dev.stayline.protocol.operation.GitOperations.CommitPage;
import dev.stayline.protocol.operation.GitOperations.GitStatus;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.GitOperations.ReadLog;
import dev.stayline.protocol.operation.GitOperations.ReadStatus;
import dev.stayline.protocol.operation.GitOperations.StatusEntry;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "git",
    description =
        "See and commit the git changes in a session's folder. With no subcommand, show the status.",
    subcommands = {
      GitCommand.ShowStatus.class,
      GitCommand.ShowDiff.class,
      GitCommand.ShowLog.class,
      GitCommand.ShowBranches.class,
      CommitCommand.class
    })
public final class GitCommand extends FolderCommand {
  @Override
  public Integer call() {
    return status(this);
  }

  private static int status(FolderCommand command) {
    GitStatus status =
        command.ask(GitOperations.STATUS, new ReadStatus(command.sessionId(), null, null));
    List<String> lines = new ArrayList<>();
    lines.add(
        (status.branch() == null
                ? "Detached at " + brief(requireNonNullElse(status.head(), ""))
                : "On " + status.branch())
            + (status.head() == null ? ", with no commits" : "")
            + (status.upstream() == null
                ? ""
                : ", %d ahead of and %d behind %s"
                    .formatted(status.ahead(), status.behind(), status.upstream())));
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

  private static String brief(String commit) {
    return commit.substring(0, Math.min(commit.length(), 10));
  }

  static String describe(Commit commit) {
    return "%s  %s  %s: %s"
        .formatted(
            brief(commit.id()),
            commit.at().replaceFirst("T.*", ""),
            Printable.line(commit.author()),
            Printable.line(commit.message().lines().findFirst().orElse("")));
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
              : page.commits().stream().map(GitCommand::describe).collect(joining("\n")));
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
                          + brief(branch.commit())
                          + "  "
                          + branch.name())
                  .collect(joining("\n")));
    }
  }
}
