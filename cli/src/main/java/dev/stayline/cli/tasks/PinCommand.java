package dev.stayline.cli.tasks;

import dev.stayline.cli.common.SessionCommand;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.PinSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "pin", description = "Keep a session at the top of the page's list.")
public final class PinCommand extends SessionCommand {
  @Option(names = "--off", description = "Unpin it.")
  boolean off;

  @Override
  public Integer call() {
    return report(
        ask(SessionOperations.PIN, new PinSession(session(session).sessionId(), !off)),
        off ? "Unpinned." : "Pinned.");
  }
}
