package dev.stayline.cli.session;

import dev.stayline.cli.chat.Chat;
import dev.stayline.cli.common.SessionCommand;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "attach",
    description = "Join a session, with its recent history and open requests.")
public final class AttachCommand extends SessionCommand {
  @Option(names = "--observe", description = "Watch only.")
  boolean observe;

  @Override
  public Integer call() throws IOException {
    if (json || !io.interactive()) {
      throw new WrongUse("attach needs a terminal. For scripts there is `stayline log --follow`");
    }
    String id = session(session).sessionId();
    // With no mode, a device gets the most that its role allows.
    Chat.run(client(), id, observe ? AttachMode.OBSERVE : null, io.colour(), authorNames(id));
    return DONE;
  }
}
