package dev.stayline.example;

import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.AgentUpdate;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.util.concurrent.CompletableFuture;

/** Starts a session on the local gateway, and streams one reply: {@code Ask AGENT PROMPT}. */
public final class Ask {
  private Ask() {}

  public static void main(String[] args) {
    try (StaylineClient client =
        StaylineClient.connect(new Endpoint.Local(Home.locate(System.getenv())))) {
      // With ids of our own, both calls are safe to repeat if the gateway restarts.
      String sessionId = Ids.next();
      client
          .insist(
              SessionOperations.CREATE,
              new CreateSession(
                  args[0], System.getProperty("user.dir"), null, null, sessionId, null))
          .join();
      client
          .insist(TurnOperations.PROMPT, new SendPrompt(sessionId, args[1], null, Ids.next()))
          .join();

      CompletableFuture<String> stopReason = new CompletableFuture<>();
      client.follow(
          new Attach(sessionId, AttachMode.DRIVE, 0L),
          event -> {
            switch (event.payload()) {
              case AgentUpdate(RawJson raw)
                  when Update.of(raw.tree()) instanceof Update.Message message
                      && message.voice() == Update.Voice.AGENT ->
                  System.out.print(
                      Content.plainText(message.content()).replaceAll("[\\p{Cc}&&[^\\n\\t]]", ""));
              case RequestOpened request when request.needsAnswer() ->
                  System.err.printf(
                      "%nWaiting for: stayline approve %s %s%n", sessionId, request.requestId());
              case TurnEnded end -> stopReason.complete(end.stopReason());
              default -> {}
            }
          });
      System.out.printf("%n[%s]%n", stopReason.join());
      client.insist(SessionOperations.CLOSE, new SessionRef(sessionId)).join();
    }
  }
}
