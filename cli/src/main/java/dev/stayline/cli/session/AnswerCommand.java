package dev.stayline.cli.session;

import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Parameters;

/**
 * Finds the request that {@code approve} or {@code deny} means, and never guesses among several.
 */
abstract class AnswerCommand extends ClientCommand {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "SESSION",
      description = "Default: the only session that is waiting for an answer.")
  @Nullable String session;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "REQUEST",
      description = "Default: the only open request.")
  @Nullable String requestId;

  abstract Respond answer(String sessionId, RequestOpened request);

  abstract String verb();

  void send(Respond answer, RequestOpened request) {
    ask(TurnOperations.RESPOND, answer);
  }

  @Override
  public final Integer call() {
    SessionDetail waiting =
        sessionIn(session, "waiting for an answer", SessionState.REQUIRES_ACTION);
    List<RequestOpened> open =
        waiting.pendingRequests().stream()
            .filter(request -> requestId == null || request.requestId().equals(requestId))
            .toList();
    if (open.isEmpty()) {
      throw ErrorCode.NOT_FOUND.because(
          "The session %s has no open request%s",
          waiting.sessionId(), requestId == null ? "" : " " + requestId);
    }
    if (open.size() > 1) {
      throw new WrongUse(
          "Several requests are open in %s; name one:".formatted(waiting.sessionId())
              + open.stream()
                  .map(request ->
                      "\n  " + request.requestId() + "  " + Printable.line(request.subject()))
                  .collect(joining()));
    }
    Respond answer = answer(waiting.sessionId(), open.getFirst());
    send(answer, open.getFirst());
    return report(answer, verb() + ": " + Printable.line(open.getFirst().title()));
  }
}
