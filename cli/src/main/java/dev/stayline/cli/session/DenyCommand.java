package dev.stayline.cli.session;

import dev.stayline.cli.chat.Answers;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "deny", description = "Refuse what an agent asks.")
public final class DenyCommand extends AnswerCommand {
  @Option(
      names = {"-m", "--message"},
      paramLabel = "TEXT",
      description = "Tell the agent why, or what to do instead. It goes on from there.")
  @Nullable String message;

  @Override
  Respond answer(String sessionId, RequestOpened request) {
    return Answers.deny(sessionId, request, message);
  }

  @Override
  String verb() {
    return "Denied";
  }
}
