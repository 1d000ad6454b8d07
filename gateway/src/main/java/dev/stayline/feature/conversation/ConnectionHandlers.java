package dev.stayline.feature.conversation;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.ClientConnection;
import dev.stayline.core.connection.OpenConnections;
import dev.stayline.core.feed.History;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.capacity.LongRead;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.LostEvents;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.ConnectionOperations.Claim;
import dev.stayline.protocol.operation.ConnectionOperations.Lease;
import dev.stayline.protocol.operation.ConnectionOperations.Presence;
import dev.stayline.protocol.operation.ConnectionOperations.ReadPresence;
import dev.stayline.protocol.operation.ConnectionOperations.Switch;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * The handlers of the operations that join a connection to sessions.
 *
 * @param readers where the store is read, which blocks
 */
public record ConnectionHandlers(
    OpenConnections connections, Store store, Journal journal, History history, Executor readers) {
  private static final int DEFAULT_LEASE_SECONDS = 60;

  public void addTo(Catalogue catalogue) {
    catalogue.add(EventOperations.ATTACH, (in, call) -> attach(in, call, false, List.of()));
    catalogue.add(ConnectionOperations.SWITCH, this::switchTo);
    catalogue.addEffect(
        EventOperations.DETACH, (in, call) -> call.connection().detach(in.sessionId()));
    catalogue.addEffect(EventOperations.WATCH, (_, call) -> call.connection().watch());

    catalogue.add(ConnectionOperations.PRESENCE, this::presence);
    catalogue.add(ConnectionOperations.CLAIM, this::claim);

    catalogue.addEffect(
        ConnectionOperations.RELEASE,
        (in, call) -> connections.presence.relinquish(in.sessionId(), call.connection().peer()));
  }

  /**
   * A renewal is not audited. A lease is not stored either, so it stands even if the audit fails.
   */
  private CompletableFuture<Lease> claim(Claim request, Call call) {
    String id = request.sessionId();
    Lease earlier = connections.presence.presence(id).lease();
    Lease lease =
        connections.presence.claim(
            id,
            call.connection().peer(),
            requireNonNullElse(request.seconds(), DEFAULT_LEASE_SECONDS),
            Boolean.TRUE.equals(request.force()));
    if (earlier != null && earlier.generation() == lease.generation()) {
      return completedFuture(lease);
    }
    String loser = earlier == null ? null : earlier.deviceId();
    String detail =
        loser == null
            ? "sole control"
            : "sole control, taken from " + connections.devices.nameOf(loser);
    return journal
        .write(call.device().audit("session.claimed", loser, id, detail))
        .thenApply(_ -> lease);
  }

  private CompletableFuture<Snapshot> switchTo(Switch request, Call call) {
    ClientConnection connection = call.connection();
    List<String> leftUndriven =
        Boolean.TRUE.equals(request.force())
            ? List.of()
            : connection.sessions().stream()
                .filter(id ->
                    (!id.equals(request.sessionId()) || request.mode() == AttachMode.OBSERVE)
                        && connections.presence.isLastDriver(id, connection.peer()))
                .toList();
    return attach(
        new Attach(request.sessionId(), request.mode(), request.after()), call, true, leftUndriven);
  }

  private CompletableFuture<Snapshot> attach(
      Attach request, Call call, boolean alone, List<String> leftUndriven) {
    AttachMode mode =
        requireNonNullElse(
            request.mode(),
            call.device().role().includes(Role.DRIVER) ? AttachMode.DRIVE : AttachMode.OBSERVE);
    if (mode == AttachMode.DRIVE) {
      call.device().require(Role.DRIVER, "Attaching to drive");
    }
    return call.connection()
        .attach(
            request.sessionId(),
            request.after(),
            alone,
            () ->
                LongRead.once(
                    readers,
                    () -> {
                      leftUndriven.forEach(this::requireNoOpenRequest);
                      return snapshot(request, mode);
                    }));
  }

  private void requireNoOpenRequest(String sessionId) {
    List<RequestOpened> open = SessionDetails.read(store, sessionId).pendingRequests();
    if (!open.isEmpty()) {
      throw ErrorCode.PROMPT_PENDING.because(
          "The request %s waits in the session %s, which has no other driver. Answer it, or pass 'force'",
          open.getFirst().requestId(), sessionId);
    }
  }

  private Snapshot snapshot(Attach request, AttachMode mode) {
    SessionDetail session = SessionDetails.read(store, request.sessionId());
    if (request.after() == null) {
      return new Snapshot(session, mode, history.recent(request.sessionId(), session.lastSeq()));
    }
    if (request.after() > session.lastSeq()) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'after' is %d, but this session has only %d events", request.after(), session.lastSeq());
    }
    LostEvents.requireNotLost(store, request.sessionId(), request.after(), session.lastSeq());
    return new Snapshot(session, mode, List.of());
  }

  private CompletableFuture<Presence> presence(ReadPresence request, Call call) {
    String id = request.sessionId();
    if (Boolean.TRUE.equals(request.follow())) {
      connections.presence.follow(id, call.connection().peer());
      return completedFuture(connections.presence.presence(id));
    }
    return CompletableFuture.supplyAsync(
        () ->
            store
                .session(id)
                .map(_ -> connections.presence.presence(id))
                .orElseThrow(() -> StoredSession.notFound(id)),
        readers);
  }
}
