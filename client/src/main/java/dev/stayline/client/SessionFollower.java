package dev.stayline.client;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.EventsAppended;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A cursor on one session, which is attached again on every new connection. */
final class SessionFollower {
  private static final long RETRY_MILLIS = 500;

  private final Attach request;
  private final SessionListener listener;

  // Guarded by this.
  private @Nullable Long cursor;
  private @Nullable Connection attachedTo;
  private boolean over;

  SessionFollower(Attach request, SessionListener listener) {
    this.request = request;
    this.listener = listener;
    this.cursor = request.after();
  }

  synchronized void attach(Connection connection) {
    if (over || connection.equals(attachedTo)) {
      return;
    }
    attachedTo = connection;
    CompletableFuture<JsonNode> reply = new CompletableFuture<>();
    var _ =
        reply
            .thenAccept(result -> attached(Json.MAPPER.treeToValue(result, Snapshot.class)))
            .exceptionally(failure -> {
              StaylineException why =
                  StaylineException.in(failure)
                      .orElseGet(
                          () -> ErrorCode.INTERNAL.because("Attaching failed with %s", failure));
              if (why.is(ErrorCode.STORAGE_FAILED)) {
                CompletableFuture.delayedExecutor(RETRY_MILLIS, TimeUnit.MILLISECONDS)
                    .execute(() -> attachAgain(connection));
              } else if (!why.is(ErrorCode.CONNECTION_LOST)) {
                end(why);
              }
              return null;
            });
    connection.send(
        EventOperations.ATTACH.name(),
        new Attach(request.sessionId(), request.mode(), cursor),
        reply);
  }

  private synchronized void attachAgain(Connection connection) {
    if (connection.equals(attachedTo)) {
      attachedTo = null;
      attach(connection);
    }
  }

  private synchronized void attached(Snapshot snapshot) {
    if (cursor == null) {
      cursor = snapshot.session().lastSeq();
    }
    listener.attached(snapshot);
  }

  /** What is not next in line belongs to a connection or an attachment that has been replaced. */
  synchronized void appended(JsonNode batch) {
    try {
      for (Event event : Json.MAPPER.treeToValue(batch, EventsAppended.class).events()) {
        long previous =
            event.type().equals(EventTypes.EVENTS_LOST)
                ? event.data().as(EventsLost.class).after()
                : event.seq() - 1;
        if (!over && cursor != null && previous <= cursor && cursor < event.seq()) {
          cursor = event.seq();
          listener.event(event);
        }
      }
    } catch (RuntimeException e) {
      // Going on would hide a missed event, and reconnecting would meet the same one again.
      end(ErrorCode.INTERNAL.because("Handling the events from %d on failed with %s", cursor, e));
    }
  }

  synchronized void disconnected(StaylineException why) {
    if (!over) {
      listener.disconnected(why);
    }
  }

  /** Ends without telling the listener. */
  synchronized void drop() {
    over = true;
  }

  synchronized void end(StaylineException why) {
    if (!over) {
      over = true;
      listener.ended(why);
    }
  }
}
