package dev.stayline.cli.session;

import dev.stayline.cli.chat.Answers;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import picocli.CommandLine.Command;

@Command(name = "deny", description = "Refuse what an agent asks.")
public final class DenyCommand extends AnswerCommand {
  @Override
  Respond answer(String sessionId, RequestOpened request) {
    return Answers.deny(sessionId, request);
  }

  @Override
  String verb() {
    return "Denied";
  }
}
