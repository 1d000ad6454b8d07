package dev.stayline.cli.files;

import dev.stayline.cli.common.SessionCommand;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.WorktreeOperations;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "archive",
    description = "Take a session off the list. It can still be read, searched and brought back.")
public final class ArchiveCommand extends SessionCommand {
  @Option(
      names = "--remove-worktree",
      description = "Also remove its worktree, and its branch if that has been merged.")
  boolean removeWorktree;

  @Option(
      names = "--delete-ignored",
      description = "Delete the worktree's files that git ignores, without asking.")
  boolean deleteIgnored;

  @Override
  public Integer call() {
    SessionRef ref = new SessionRef(sessionToChange(session).sessionId());
    if (removeWorktree) {
      new WorktreeRemover(this, deleteIgnored, false)
          .remove(ref.sessionId(), () -> ask(WorktreeOperations.ARCHIVE, ref));
    }
    ask(WorktreeOperations.ARCHIVE, ref);
    return report(
        ref,
        "Archived%s. `stayline unarchive %s` brings it back."
            .formatted(removeWorktree ? ", and its worktree removed" : "", ref.sessionId()));
  }
}
