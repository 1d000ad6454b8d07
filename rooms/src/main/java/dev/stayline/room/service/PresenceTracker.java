package dev.stayline.room.service;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RelayOperations.Dismissal;
import dev.stayline.protocol.operation.RelayOperations.NoteLeave;
import dev.stayline.protocol.operation.RelayOperations.Recorded;
import dev.stayline.room.record.Member;
import dev.stayline.room.record.RoomChain;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Join;
import dev.stayline.room.record.Statement.Leave;
import dev.stayline.room.record.Statement.Publish;
import dev.stayline.room.record.Statement.Tick;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the record of who is present in step with the relay. A member that must go is dismissed,
 * and its leave is written when the relay has answered with its last receipts, or has had its time.
 * It belongs to the service's thread.
 */
final class PresenceTracker {
  private static final Logger LOG = System.getLogger(PresenceTracker.class.getName());
  private static final Duration DISMISSAL_WITHIN = Duration.ofSeconds(3);

  private record Seat(String roomId, long member) {}

  private record Dismissed(String reason, Instant at, CompletableFuture<None> gone) {}

  private final RoomCache rooms;
  private final GatewayLookup gateway;
  private final InstantSource time;
  private final RoomLimits limits;

  /** Who is connected to the present relay. Anybody else whom a record has as present is lost. */
  private final Set<Seat> connected = new HashSet<>();

  private final Map<Seat, Dismissed> dismissed = new HashMap<>();
  private final Set<String> occupied = new HashSet<>();
  private @Nullable RelayControl relay;

  PresenceTracker(RoomCache rooms, GatewayLookup gateway, InstantSource time, RoomLimits limits) {
    this.rooms = rooms;
    this.gateway = gateway;
    this.time = time;
    this.limits = limits;
  }

  @Nullable RelayControl relay() {
    return relay;
  }

  void changeRelay(@Nullable RelayControl next) {
    relay = next;
    connected.clear();
    sweep();
  }

  void forget() {
    connected.clear();
    occupied.clear();
    dismissed.values().forEach(each -> each.gone().complete(None.NONE));
    dismissed.clear();
  }

  /** Makes sweeps look at a room, until it is empty. */
  void watch(String roomId) {
    occupied.add(roomId);
  }

  void admit(RecordWriter room, Signed<Grant> grant, String proof) {
    room.ledger().requireOpen();
    limits.requireSpaceIn(room);
    if (gateway.isObserver(grant.statement().by())) {
      limits.requireShareFor(grant.statement().by(), room);
    }
    if (room.ledger().present().size() >= limits.members()) {
      throw ErrorCode.ROOM_FULL.because(
          "This room has %d members, which is the limit room_members", limits.members());
    }
    watch(room.roomId());
    Signed<Join> join =
        tick(
            room,
            grant.line(),
            (id, n, previous, at) -> new Join(id, n, previous, at, grant.statement().n(), proof));
    connected.add(new Seat(room.roomId(), join.statement().n()));
  }

  void publish(RecordWriter room, long member, String track) {
    limits.requireSpaceIn(room);
    var _ =
        tick(room, null, (id, n, previous, at) -> new Publish(id, n, previous, at, member, track));
  }

  /** The member has gone from the relay, whether or not that can be stored now. */
  void left(NoteLeave note) {
    connected.remove(new Seat(note.roomId(), note.member()));
    rooms
        .find(note.roomId())
        .ifPresent(room ->
            room.ledger()
                .present(note.member())
                .ifPresent(
                    member -> leave(room, member, note.lost() ? "lost" : "left", note.receipts())));
  }

  private void leave(RecordWriter room, Member member, String ownReason, List<String> receipts) {
    Seat seat = new Seat(room.roomId(), member.id());
    Optional<Dismissed> dismissal = Optional.ofNullable(dismissed.get(seat));
    String reason = dismissal.map(Dismissed::reason).orElse(ownReason);
    connected.remove(seat);
    List<String> last = genuine(member, receipts);
    var _ =
        tick(
            room,
            null,
            (id, n, previous, at) -> new Leave(id, n, previous, at, member.id(), reason, last));
    dismissed.remove(seat);
    dismissal.ifPresent(each -> each.gone().complete(None.NONE));
  }

  private static List<String> genuine(Member member, List<String> receipts) {
    Map<String, String> byTrack = new LinkedHashMap<>();
    for (String receipt : receipts) {
      try {
        byTrack.put(member.check(receipt).statement().track(), receipt);
      } catch (StaylineException e) {
        LOG.log(Level.WARNING, "The relay gave a bad receipt with a leave: {0}", e.getMessage());
      }
    }
    return List.copyOf(byTrack.values());
  }

  /**
   * Returns what completes, on the service's thread, when all their leaves are stored or have
   * failed to be.
   */
  CompletableFuture<?> dismiss(RecordWriter room, Predicate<Member> who, String reason) {
    watch(room.roomId());
    return CompletableFuture.allOf(
        room.ledger().present().stream()
            .filter(who)
            .map(member -> dismiss(new Seat(room.roomId(), member.id()), reason))
            .toArray(CompletableFuture[]::new));
  }

  private CompletableFuture<None> dismiss(Seat seat, String reason) {
    return dismissed
        .computeIfAbsent(
            seat,
            _ -> {
              if (relay != null) {
                relay.dismiss(new Dismissal(seat.roomId(), seat.member(), reason));
              }
              return new Dismissed(reason, time.instant(), new CompletableFuture<>());
            })
        .gone();
  }

  /**
   * Ends the visits whose grants or connections have ended. What cannot be stored is tried again
   * next time.
   */
  void sweep() {
    for (String roomId : List.copyOf(occupied)) {
      try {
        Optional<RecordWriter> room =
            rooms.find(roomId).filter(each -> !each.ledger().present().isEmpty());
        room.ifPresentOrElse(
            each -> each.ledger().present().forEach(member -> review(each, member)),
            () -> occupied.remove(roomId));
      } catch (RuntimeException e) {
        LOG.log(
            Level.WARNING,
            "A leave of the room {0} cannot be recorded yet: {1}",
            roomId,
            e.getMessage());
        List.copyOf(dismissed.keySet()).stream()
            .filter(seat -> seat.roomId().equals(roomId))
            .forEach(seat -> fail(seat, e));
      }
    }
  }

  private void fail(Seat seat, RuntimeException why) {
    Dismissed waiting = dismissed.get(seat);
    if (waiting != null) {
      dismissed.put(seat, new Dismissed(waiting.reason(), waiting.at(), new CompletableFuture<>()));
      waiting.gone().completeExceptionally(why);
    }
  }

  private void review(RecordWriter room, Member member) {
    Seat seat = new Seat(room.roomId(), member.id());
    Dismissed dismissal = dismissed.get(seat);
    if (!connected.contains(seat)
        || (dismissal != null
            && Duration.between(dismissal.at(), time.instant()).abs().compareTo(DISMISSAL_WITHIN)
                > 0)) {
      leave(room, member, "lost", List.of());
    } else if (member.grant().isOverAt(time.instant())) {
      var _ = dismiss(seat, "expired");
    } else if (room.ledger().isRevoked(member.grant().n())
        || !gateway.isActive(member.grant().by())) {
      var _ = dismiss(seat, "revoked");
    }
  }

  /** Stores a statement on the clock, and then tells the relay. */
  private <T extends Tick> Signed<T> tick(
      RecordWriter room, @Nullable String grant, RecordWriter.Draft<T> draft) {
    Signed<T> record = rooms.append(room, RoomChain.CLOCK, draft);
    if (relay != null) {
      relay.recorded(
          new Recorded(List.copyOf(room.ledger().lines(RoomChain.KEYS)), grant, record.line()));
    }
    return record;
  }
}
