package dev.stayline.feature.conversation;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.feed.History;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.core.session.Sessions;
import dev.stayline.ground.capacity.LongRead;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionPage;
import dev.stayline.protocol.operation.TurnOperations;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * The handlers of the operations on sessions.
 *
 * @param readers where the store is read, which blocks
 */
public record SessionHandlers(Sessions sessions, Store store, History history, Executor readers) {
  private static final int DEFAULT_PAGE = 100;
  private static final int MAX_PAGE = 1000;

  public void addTo(Catalogue catalogue) {
    catalogue.add(SessionOperations.LIST, (in, call) -> read(() -> list(in, call.device())));
    catalogue.add(
        SessionOperations.GET, (in, _) -> read(() -> SessionDetails.read(store, in.sessionId())));
    catalogue.add(SessionOperations.RENAME, (in, call) -> sessions.rename(in, call.by()));
    catalogue.add(
        SessionOperations.CONFIGURE,
        (in, call) -> call.withdrawable(sessions.configure(in, call.by())));
    catalogue.add(SessionOperations.MARK_READ, (in, _) -> sessions.markRead(in.sessionId()));
    catalogue.add(
        SessionOperations.SLEEP,
        (in, call) -> sessions.sleep(in.sessionId(), Boolean.TRUE.equals(in.force()), call.by()));
    catalogue.add(SessionOperations.CLOSE, (in, call) -> sessions.close(in.sessionId(), call.by()));
    catalogue.add(
        SessionOperations.DELETE, (in, call) -> sessions.delete(in.sessionId(), call.by()));

    catalogue.add(TurnOperations.PROMPT, (in, call) -> sessions.prompt(in, call.by()));
    catalogue.add(TurnOperations.CANCEL, (in, call) -> sessions.cancel(in, call.by()));
    catalogue.add(TurnOperations.RESPOND, (in, call) -> sessions.respond(in, call.by()));
    catalogue.add(TurnOperations.EDIT_QUEUED, (in, call) -> sessions.editQueued(in, call.by()));
    catalogue.add(TurnOperations.REMOVE_QUEUED, (in, call) -> sessions.removeQueued(in, call.by()));

    catalogue.add(EventOperations.READ, (in, call) -> readLong(call, () -> history.page(in)));
  }

  private SessionPage list(ListSessions filter, Device device) {
    if (device.sessionId() == null) {
      return store.sessions(
          filter, Math.clamp(requireNonNullElse(filter.limit(), DEFAULT_PAGE), 1, MAX_PAGE));
    }
    return new SessionPage(
        store
            .session(device.sessionId())
            .map(StoredSession::summary)
            .filter(filter::admits)
            .stream()
            .toList(),
        null);
  }

  private <T> CompletableFuture<T> readLong(Call call, Supplier<T> query) {
    return call.whileWanted(LongRead.once(readers, query));
  }

  private <T> CompletableFuture<T> read(Supplier<T> query) {
    return CompletableFuture.supplyAsync(query, readers);
  }
}
