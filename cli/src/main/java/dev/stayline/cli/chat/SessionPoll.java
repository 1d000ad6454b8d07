package dev.stayline.cli.chat;

import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Reads a session now and then, for what no event tells: silence, and work in the background. */
public final class SessionPoll {
  private static final long SECONDS = 5;

  private SessionPoll() {}

  /** Goes on for as long as the reader returns true. */
  public static void start(
      StaylineClient client, String sessionId, Predicate<SessionDetail> reader) {
    CompletableFuture.delayedExecutor(SECONDS, TimeUnit.SECONDS)
        .execute(() -> {
          var _ =
              client
                  .insist(SessionOperations.GET, new SessionRef(sessionId))
                  .thenAccept(session -> {
                    if (reader.test(session)) {
                      start(client, sessionId, reader);
                    }
                  });
        });
  }
}
