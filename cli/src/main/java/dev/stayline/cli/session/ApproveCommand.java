package dev.stayline.cli.session;

import dev.stayline.cli.chat.Answers;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "approve", description = "Allow what an agent asks, or fill in its form.")
public final class ApproveCommand extends AnswerCommand {
  @Option(names = "--always", description = "Let the agent remember the answer.")
  boolean always;

  @Option(
      names = "--option",
      paramLabel = "ID",
      description = "Choose this one of the agent's options.")
  @Nullable String optionId;

  @Option(
      names = "--field",
      paramLabel = "NAME=VALUE",
      description = "A field of the agent's form.")
  Map<String, String> fields = new LinkedHashMap<>();

  @Override
  Respond answer(String sessionId, RequestOpened request) {
    if (request.kind() == RequestOpened.Kind.ELICITATION) {
      return Answers.accept(sessionId, request, fields);
    }
    return optionId != null
        ? new Respond(sessionId, request.requestId(), optionId, null)
        : Answers.allow(sessionId, request, always);
  }

  @Override
  String verb() {
    return optionId == null ? "Approved" : "Answered " + optionId;
  }
}
