package dev.stayline.cli.files;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.WorktreeOperations;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "unarchive",
    description = "Bring an archived session back, with a new worktree if its own is gone.")
public final class UnarchiveCommand extends ClientCommand {
  @Parameters(paramLabel = "SESSION", description = "`stayline ls --archived` lists them.")
  String session = "";

  @Override
  public Integer call() {
    SessionRef ref = new SessionRef(session(session).sessionId());
    ask(WorktreeOperations.UNARCHIVE, ref);
    return report(ref, "The session %s is back.".formatted(ref.sessionId()));
  }
}
