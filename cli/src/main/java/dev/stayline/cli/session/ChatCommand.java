package dev.stayline.cli.session;

import dev.stayline.cli.chat.Chat;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "chat", description = "Start a session and talk to its agent.")
public final class ChatCommand extends ClientCommand {
  @Parameters(arity = "0..1", paramLabel = "AGENT", description = "The same as --agent.")
  @Nullable String agent;

  @Mixin NewSessionOptions session = new NewSessionOptions();

  @Override
  public Integer call() throws IOException {
    if (json || !io.interactive()) {
      throw new WrongUse("chat needs a terminal. For scripts there is `stayline run`");
    }
    session.agent = agent != null ? agent : session.agent;
    String id = session.start(this, false);
    Chat.run(client(), id, AttachMode.DRIVE, io.colour(), authorNames(id));
    return DONE;
  }
}
