package dev.stayline.cli.session;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "close", description = "End a session and its agent for good. Its history stays.")
public final class CloseCommand extends ClientCommand {
  @Parameters(paramLabel = "SESSION", description = "A session's id, or its first characters.")
  String session = "";

  @Override
  public Integer call() {
    String id = session(session).sessionId();
    return report(
        ask(SessionOperations.CLOSE, new SessionRef(id)), "The session " + id + " is closed.");
  }
}
