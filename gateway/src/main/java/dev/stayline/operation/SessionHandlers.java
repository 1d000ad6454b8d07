package dev.stayline.operation;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.feed.History;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.session.SessionDetails;
import dev.stayline.session.Sessions;
import dev.stayline.store.Store;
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
    catalogue.add(SessionOperations.CREATE, this::create);
    catalogue.add(
        SessionOperations.LIST,
        (in, _) ->
            read(() ->
                store.sessions(
                    in, Math.clamp(requireNonNullElse(in.limit(), DEFAULT_PAGE), 1, MAX_PAGE))));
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

    catalogue.add(EventOperations.READ, (in, _) -> read(() -> history.page(in)));
  }

  private CompletableFuture<SessionDetail> create(CreateSession request, Call call) {
    return call.withdrawable(sessions.create(request, call.by()))
        .thenApplyAsync(id -> SessionDetails.read(store, id), readers);
  }

  private <T> CompletableFuture<T> read(Supplier<T> query) {
    return CompletableFuture.supplyAsync(query, readers);
  }
}
