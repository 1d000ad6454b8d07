package dev.stayline.cli.history;

import dev.stayline.cli.common.SessionCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.feature.workspace.rewind.RewindOperations;
import dev.stayline.feature.workspace.rewind.RewindOperations.ForkSession;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.SessionDetail;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "fork", description = "Start a session with a copy of another's conversation.")
public final class ForkCommand extends SessionCommand {
  @Option(
      names = {"-t", "--turn"},
      paramLabel = "TURN",
      description = "Copy only what came before this turn. " + TurnsCommand.WHICH_TURN)
  @Nullable String turn;

  @Option(
      names = {"-a", "--agent"},
      paramLabel = "NAME",
      description = "Default: the same agent.")
  @Nullable String agent;

  @Option(
      names = {"-w", "--worktree"},
      description = "Work in a new worktree, with the files as they were then.")
  boolean worktree;

  @Override
  public Integer call() {
    String id = sessionToRead(session).sessionId();
    String turnId = turn == null ? null : TurnsCommand.idOf(this, id, turn);
    io.noteIfAtTerminal("Starting the agent…");
    SessionDetail fork =
        ask(RewindOperations.FORK, new ForkSession(id, turnId, agent, worktree, Ids.next()));
    return report(
        fork,
        "Forked, with %s in %s. To go on: stayline attach %s"
            .formatted(fork.agent(), Printable.name(fork.cwd()), fork.sessionId()));
  }
}
