package dev.stayline.cli.chat;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.cli.display.Conditions;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.ReadEvents;
import dev.stayline.protocol.operation.LastTurn;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/** Sends the prompt of a failed turn again. */
public final class Retry {
  private Retry() {}

  /**
   * Returns the prompt to send. Its id comes from the failed turn, so that it runs once however
   * many devices retry.
   */
  public static CompletableFuture<SendPrompt> promptFor(
      StaylineClient client, SessionDetail session) {
    LastTurn last = session.lastTurn();
    if (last == null || Conditions.failure(session.state(), last).isEmpty()) {
      throw ErrorCode.NOT_FOUND.because(
          "The session %s is %s, and has no failed turn to retry",
          session.sessionId(), session.state());
    }
    return find(client, session.sessionId(), last.submissionId(), session.lastSeq() + 1);
  }

  private static CompletableFuture<SendPrompt> find(
      StaylineClient client, String sessionId, String submissionId, long before) {
    return client
        .insist(EventOperations.READ, new ReadEvents(sessionId, null, before, 1000))
        .thenCompose(page -> {
          for (Event event : page.events()) {
            if (submissionId.equals(event.submissionId())
                && event.payload() instanceof TurnStarted(List<JsonNode> content)) {
              // A turn that the agent began by itself has no prompt.
              List<JsonNode> again = content.isEmpty() ? List.of(Content.text("Go on.")) : content;
              return completedFuture(
                  new SendPrompt(sessionId, null, again, SendPrompt.RETRY_PREFIX + event.seq()));
            }
          }
          if (!page.more()) {
            throw ErrorCode.NOT_FOUND.because(
                "The prompt of the failed turn has been lost. Send it anew");
          }
          return find(client, sessionId, submissionId, page.events().getFirst().seq());
        });
  }
}
