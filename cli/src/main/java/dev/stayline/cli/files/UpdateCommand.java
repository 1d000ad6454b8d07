package dev.stayline.cli.files;

import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.display.GitWords;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.WorktreeOperations;
import dev.stayline.protocol.operation.WorktreeOperations.BranchStanding;
import dev.stayline.protocol.operation.WorktreeOperations.SendToAgent;
import dev.stayline.protocol.operation.WorktreeOperations.UpdateBranch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "update",
    description =
        "Merge a worktree's base into its branch. Conflicts stay in the worktree, and the status is then 1.")
final class UpdateCommand extends FolderCommand {
  @Option(names = "--resolve", description = "Give any conflicts to the agent.")
  boolean resolve;

  @Option(names = "--abort", description = "Give up an update that has conflicts.")
  boolean abort;

  @Override
  public Integer call() {
    String id = sessionToChange(givenSession()).sessionId();
    BranchStanding standing = ask(WorktreeOperations.GET, new SessionRef(id));
    if (abort || standing.conflicts().isEmpty()) {
      standing = once(WorktreeOperations.UPDATE, new UpdateBranch(id, abort));
    }
    if (standing.conflicts().isEmpty()) {
      return report(standing, standing.branch() + ": " + GitWords.describe(standing) + ".");
    }
    report(
        standing,
        "In conflict with %s:%s"
            .formatted(
                standing.base(),
                standing.conflicts().stream()
                    .map(path -> "\n  " + Printable.name(path))
                    .collect(joining())));
    if (resolve || (io.interactive() && io.confirm("Give them to the agent?"))) {
      ask(WorktreeOperations.RESOLVE, new SendToAgent(id, Ids.next()));
      io.note(ReviewCommand.sentTo(id));
      return DONE;
    }
    io.note("--resolve gives them to the agent, and --abort gives the update up.");
    return FAILED;
  }
}
