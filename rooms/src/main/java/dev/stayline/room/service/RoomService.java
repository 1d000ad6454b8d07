package dev.stayline.room.service;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RoomOperations.CreateRoom;
import dev.stayline.protocol.operation.RoomOperations.GrantAccess;
import dev.stayline.protocol.operation.RoomOperations.ListRooms;
import dev.stayline.protocol.operation.RoomOperations.RevokeGrant;
import dev.stayline.protocol.operation.RoomOperations.RoomDetail;
import dev.stayline.protocol.operation.RoomOperations.RoomList;
import dev.stayline.protocol.operation.RoomOperations.RoomRole;
import dev.stayline.protocol.operation.RoomOperations.RoomSummary;
import dev.stayline.protocol.operation.RoomOperations.ShowRoom;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.room.record.Member;
import dev.stayline.room.record.RoomChain;
import dev.stayline.room.record.RoomRecord;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement;
import dev.stayline.room.record.Statement.Close;
import dev.stayline.room.record.Statement.Descriptor;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Revoke;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * The rules of rooms. All work is done on one thread, which waits for the archive, so nothing is
 * told before it is stored. Thread-safe.
 */
public final class RoomService {
  private static final Duration STANDARD_GRANT = Duration.ofHours(12);
  private static final int CLOSED_ROOMS_LISTED = 100;
  private static final String BY_SESSION = "session";

  private final RoomStore store;
  private final GatewayLookup gateway;
  private final Signer root;
  private final InstantSource time;
  private final RoomLimits limits;
  private final Executor thread;
  private final RoomCache rooms;
  private final PresenceTracker presence;
  private final RoomAccess access;
  private final Map<String, CompletableFuture<None>> closing = new HashMap<>();

  /** {@code thread} runs one task at a time, in order. */
  public RoomService(
      RoomStore store,
      GatewayLookup gateway,
      Signer root,
      InstantSource time,
      RoomLimits limits,
      Executor thread) {
    this.store = store;
    this.gateway = gateway;
    this.root = root;
    this.time = time;
    this.limits = limits;
    this.thread = thread;
    this.rooms = new RoomCache(store, root, time);
    this.presence = new PresenceTracker(rooms, gateway, time, limits);
    this.access = new RoomAccess(rooms, gateway, closing::containsKey);
  }

  /**
   * Records the leave of all who were present when the last run ended, and closes the rooms of
   * sessions that have ended.
   */
  public CompletableFuture<None> reconcile() {
    return effect(() -> {
      List<RoomStore.Header> open = store.headers(null, 0);
      open.stream()
          .filter(header -> header.present() > 0)
          .forEach(header -> presence.watch(header.roomId()));
      presence.sweep();
      open.forEach(this::closeIfOrphaned);
    });
  }

  /**
   * Drops all that is in memory, because another service may have written the records, or is about
   * to.
   */
  public CompletableFuture<None> forget() {
    return effect(() -> {
      presence.forget();
      rooms.forget();
    });
  }

  /** Ends the visits whose grants have ended. Call it every second, and when a device ends. */
  public CompletableFuture<None> sweep() {
    return effect(presence::sweep);
  }

  /** Closes the rooms that are older than a loss of the store, which may have taken revocations. */
  public CompletableFuture<None> closeOpenedBefore(Instant loss, String by) {
    return begin(() ->
        CompletableFuture.allOf(
            store.headers(null, 0).stream()
                .filter(header -> Instant.parse(descriptorOf(header).at()).isBefore(loss))
                .flatMap(header -> rooms.find(header.roomId()).stream())
                .map(room -> close(room, by))
                .toArray(CompletableFuture[]::new)));
  }

  public CompletableFuture<None> sessionEnded(String sessionId) {
    return effect(() -> store.headers(sessionId, 0).forEach(this::closeIfOrphaned));
  }

  private void closeIfOrphaned(RoomStore.Header header) {
    if (header.sessionId() != null
        && access.sessionStatusOf(descriptorOf(header)) != GatewayLookup.SessionStatus.OPEN) {
      rooms
          .find(header.roomId())
          .ifPresent(room -> {
            var _ = close(room, BY_SESSION);
          });
    }
  }

  public CompletableFuture<RoomSummary> create(CreateRoom request, Actor actor) {
    return work(() -> {
      String sessionId = request.sessionId();
      RoomAccess.requireOwnSession(actor, sessionId);
      if (sessionId != null) {
        access.requireOpen(sessionId);
        Optional<RoomStore.Header> existing =
            store.headers(sessionId, 0).stream()
                .filter(header ->
                    !closing.containsKey(header.roomId())
                        && access.sessionStatusOf(descriptorOf(header))
                            == GatewayLookup.SessionStatus.OPEN)
                .findFirst();
        if (existing.isPresent()) {
          return summaryOf(existing.get());
        }
      }
      if (store.headers(null, 0).size() >= limits.openRooms()) {
        throw ErrorCode.ROOM_FULL.because(
            "There are %d open rooms, which is the limit open_rooms. Close one",
            limits.openRooms());
      }
      return rooms
          .create(
              requireNonNullElse(
                  request.title(), sessionId == null ? "Room" : "Session " + sessionId),
              sessionId,
              actor.id())
          .ledger()
          .summary();
    });
  }

  public CompletableFuture<RoomList> list(ListRooms request, Actor actor) {
    return work(() -> {
      String sessionId = request.sessionId() != null ? request.sessionId() : actor.sessionId();
      RoomAccess.requireOwnSession(actor, sessionId);
      return new RoomList(
          store.headers(sessionId, CLOSED_ROOMS_LISTED).stream()
              .filter(header ->
                  sessionId == null
                      || access.sessionStatusOf(descriptorOf(header))
                          != GatewayLookup.SessionStatus.GONE)
              .map(RoomService::summaryOf)
              .toList());
    });
  }

  /** The result has no relay, since the service does not know its address. */
  public CompletableFuture<Signed<Grant>> grant(GrantAccess request, Actor actor) {
    return work(() -> {
      RecordWriter room = access.roomFor(actor, request.roomId());
      boolean drives = actor.role().includes(Role.DRIVER);
      RoomRole role =
          requireNonNullElse(request.role(), drives ? RoomRole.PUBLISHER : RoomRole.VIEWER);
      String name = requireNonNullElse(request.name(), actor.name());
      if (!drives && (role == RoomRole.PUBLISHER || !name.equals(actor.name()))) {
        throw ErrorCode.FORBIDDEN.because(
            "An observer may only view, under its own name. Anything more needs the role driver");
      }
      access.requireAdmitting(room);
      limits.requireSpaceIn(room);
      if (!drives) {
        limits.requireShareFor(actor.id(), room);
      }
      String expiry =
          Statement.time(
              time.instant()
                  .plus(
                      request.seconds() == null
                          ? STANDARD_GRANT
                          : Duration.ofSeconds(request.seconds())));
      return rooms.append(
          room,
          RoomChain.GRANTS,
          (id, n, previous, at) ->
              new Grant(
                  id,
                  n,
                  previous,
                  at,
                  request.key(),
                  name,
                  role,
                  expiry,
                  actor.id(),
                  actor.name()));
    });
  }

  public CompletableFuture<None> revoke(RevokeGrant request, Actor actor) {
    return begin(() -> {
      RecordWriter room = access.roomFor(actor, request.roomId());
      long grant = request.grantId();
      if (!room.ledger().isRevoked(grant)) {
        var _ =
            rooms.append(
                room,
                RoomChain.GRANTS,
                (id, n, previous, at) ->
                    new Revoke(
                        id, n, previous, at, grant, room.length(RoomChain.CLOCK) + 1, actor.id()));
      }
      return presence.dismiss(room, member -> member.grant().n() == grant, "revoked");
    });
  }

  /** The result has no relay. */
  public CompletableFuture<RoomDetail> show(ShowRoom request, Actor actor) {
    return work(() -> {
      RoomRecord ledger = access.roomFor(actor, request.roomId()).ledger();
      return new RoomDetail(
          ledger.summary(),
          ledger.present().stream().map(Member::describe).toList(),
          ledger.head(RoomChain.CLOCK).length(),
          null,
          Boolean.TRUE.equals(request.record()) ? ledger.export(root, time.instant()) : null);
    });
  }

  public CompletableFuture<None> rotate(String roomId, Actor actor) {
    return effect(() -> {
      RecordWriter room = access.roomFor(actor, roomId);
      limits.requireSpaceIn(room);
      var _ = rooms.change(room, room::rotate);
    });
  }

  public CompletableFuture<None> close(String roomId, Actor actor) {
    return begin(() -> close(access.roomFor(actor, roomId), actor.id()));
  }

  private CompletableFuture<None> close(RecordWriter room, String by) {
    String roomId = room.roomId();
    if (!room.ledger().isOpen()) {
      return completedFuture(None.NONE);
    }
    return closing.computeIfAbsent(
        roomId,
        _ ->
            presence
                .dismiss(room, _ -> true, "closed")
                .thenApplyAsync(_ -> recordClose(roomId, by), thread)
                .whenCompleteAsync((_, _) -> closing.remove(roomId), thread));
  }

  private None recordClose(String roomId, String by) {
    RecordWriter empty = rooms.find(roomId).orElseThrow();
    var _ =
        rooms.append(
            empty, RoomChain.CLOCK, (id, n, previous, at) -> new Close(id, n, previous, at, by));
    return None.NONE;
  }

  /** Makes this the relay. The members of any earlier one are lost. */
  public MemberRegistry attach(RelayControl relay) {
    thread.execute(() -> {
      RelayControl earlier = presence.relay();
      presence.changeRelay(null);
      presence.changeRelay(relay);
      if (earlier != null) {
        earlier.replaced();
      }
    });
    return registrarFor(relay);
  }

  /** The relay has gone, and its members with it. */
  public void detach(RelayControl relay) {
    registrarFor(relay).relayGone();
  }

  private RelayRegistry registrarFor(RelayControl relay) {
    return new RelayRegistry(relay, rooms, presence, access, gateway, thread);
  }

  private static Descriptor descriptorOf(RoomStore.Header header) {
    return Signed.trust(header.descriptor(), Descriptor.class).statement();
  }

  private static RoomSummary summaryOf(RoomStore.Header header) {
    return RoomRecord.summaryOf(descriptorOf(header), header.open(), header.present());
  }

  private <T> CompletableFuture<T> work(Supplier<T> task) {
    return CompletableFuture.supplyAsync(task, thread);
  }

  /** For work that goes on after its task. */
  private CompletableFuture<None> begin(Supplier<CompletableFuture<?>> task) {
    return completedFuture(None.NONE)
        .thenComposeAsync(none -> task.get().thenApply(_ -> none), thread);
  }

  private CompletableFuture<None> effect(Runnable task) {
    return CompletableFuture.runAsync(task, thread).thenApply(_ -> None.NONE);
  }
}
