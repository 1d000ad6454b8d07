package dev.stayline.cli.files;

import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.WorktreeOperations;
import dev.stayline.protocol.operation.WorktreeOperations.OpenPull;
import dev.stayline.protocol.operation.WorktreeOperations.PullRequest;
import dev.stayline.protocol.operation.WorktreeOperations.PullStatus;
import dev.stayline.protocol.operation.WorktreeOperations.SendCheck;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "pr",
    description =
        "Open and follow a worktree's pull request. With no subcommand, show its state and checks.",
    subcommands = {PullRequestCommand.Open.class, PullRequestCommand.Fix.class})
public final class PullRequestCommand extends FolderCommand {
  @Override
  public Integer call() {
    return show(this, ask(WorktreeOperations.PULL, new SessionRef(sessionId())));
  }

  private static int show(FolderCommand command, PullStatus status) {
    PullRequest pull = status.pull();
    List<String> lines = new ArrayList<>();
    if (pull != null) {
      lines.add(
          "#%d  %s  %s\n%s"
              .formatted(pull.number(), pull.state(), Printable.line(pull.title()), pull.url()));
      pull.checks()
          .forEach(check ->
              lines.add("  %-8s %s".formatted(check.state(), Printable.line(check.name()))));
      if (pull.checks().stream().anyMatch(check -> check.state().equals("failed"))) {
        lines.add("`stayline pr fix` sends what has failed to the agent.");
      }
    } else if (status.advice() == null) {
      lines.add("No pull request. `stayline pr open` pushes the branch, and opens one.");
    } else {
      lines.add(status.advice());
      if (status.link() != null) {
        lines.add("To open one by hand: " + status.link());
      }
    }
    return command.report(status, String.join("\n", lines));
  }

  @Command(
      name = "open",
      description = "Push the branch, and open a pull request unless one is open.")
  static final class Open extends FolderCommand {
    @Option(names = "--title", description = "Default: the only commit's, or the session's.")
    @Nullable String title;

    @Option(names = "--body", description = "Default: the list of commits.")
    @Nullable String body;

    @Option(names = "--draft", description = "As a draft.")
    boolean draft;

    @Override
    public Integer call() {
      String id = sessionToChange(givenSession()).sessionId();
      PullStatus status = once(WorktreeOperations.OPEN_PULL, new OpenPull(id, title, body, draft));
      show(this, status);
      return status.pull() == null && status.link() == null ? FAILED : DONE;
    }
  }

  @Command(
      name = "fix",
      description = "Send the agent the failed checks, with the ends of their logs.")
  static final class Fix extends FolderCommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "CHECK",
        description = "Default: all that have failed.")
    @Nullable String check;

    @Override
    public Integer call() {
      String id = sessionToChange(givenSession()).sessionId();
      return report(
          ask(WorktreeOperations.SEND_CHECK, new SendCheck(id, check, Ids.next())),
          ReviewCommand.sentTo(id));
    }
  }
}
