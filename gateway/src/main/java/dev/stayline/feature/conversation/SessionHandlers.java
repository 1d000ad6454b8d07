package dev.stayline.feature.conversation;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.core.session.Sessions;
import dev.stayline.ground.capacity.LongRead;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionPage;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.TurnOperations;
import java.util.Comparator;
import java.util.stream.Stream;

/** The handlers of the operations on sessions, their turns and their rules. */
record SessionHandlers(Core core) {
  private static final int DEFAULT_PAGE = 100;
  private static final int MAX_PAGE = 1000;

  void addTo(Catalogue catalogue) {
    Sessions sessions = core.sessions();
    catalogue.add(SessionOperations.LIST, (in, call) -> core.read(() -> list(in, call.device())));
    catalogue.add(
        SessionOperations.GET,
        (in, _) -> core.read(() -> SessionDetails.read(core.store(), in.sessionId())));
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

    catalogue.add(SessionOperations.PIN, (in, _) -> sessions.pin(in.sessionId(), in.pinned()));
    catalogue.add(SessionOperations.SET_TERMS, (in, call) -> sessions.setTerms(in, call.by()));
    catalogue.add(
        SessionOperations.RESUME, (in, call) -> sessions.resume(in.sessionId(), call.by()));
    catalogue.add(
        TurnOperations.PROMPT,
        (in, call) -> {
          call.device().requireMayName(in.check());
          return sessions.prompt(in, call.by());
        });
    catalogue.add(TurnOperations.CANCEL, (in, call) -> sessions.cancel(in, call.by()));
    catalogue.add(TurnOperations.RESPOND, (in, call) -> sessions.respond(in, call.by()));
    catalogue.add(TurnOperations.EDIT_QUEUED, (in, call) -> sessions.editQueued(in, call.by()));
    catalogue.add(TurnOperations.REMOVE_QUEUED, (in, call) -> sessions.removeQueued(in, call.by()));

    catalogue.add(
        EventOperations.READ,
        (in, call) ->
            call.whileWanted(LongRead.once(core.readers(), () -> core.history().page(in))));
  }

  private SessionPage list(ListSessions filter, Device device) {
    if (device.sessionId() == null) {
      return core.store()
          .sessions(
              filter.archivedOnlyIfAsked(),
              Math.clamp(requireNonNullElse(filter.limit(), DEFAULT_PAGE), 1, MAX_PAGE));
    }
    return new SessionPage(
        Stream.concat(Stream.of(device.sessionId()), device.children())
            .flatMap(id -> core.store().session(id).stream())
            .map(StoredSession::summary)
            .filter(filter::admits)
            .sorted(Comparator.comparing(SessionSummary::createdAt).reversed())
            .toList(),
        null);
  }
}
