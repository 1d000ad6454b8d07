package dev.stayline.room.service;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RelayOperations.AdmitMember;
import dev.stayline.protocol.operation.RelayOperations.NoteLeave;
import dev.stayline.protocol.operation.RelayOperations.NoteTrack;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Proof;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Takes one relay's reports of who comes, publishes and goes, for as long as it is the relay. */
record RelayRegistry(
    RelayControl relay,
    RoomCache rooms,
    PresenceTracker presence,
    RoomAccess access,
    GatewayLookup gateway,
    Executor thread)
    implements MemberRegistry {
  @Override
  public CompletableFuture<None> admit(AdmitMember request) {
    return whileCurrent(() -> checkAndAdmit(request));
  }

  @Override
  public CompletableFuture<None> publish(NoteTrack request) {
    return whileCurrent(() ->
        presence.publish(
            rooms.find(request.roomId()).orElseThrow(() -> RoomAccess.noRoom(request.roomId())),
            request.member(),
            request.track()));
  }

  @Override
  public CompletableFuture<None> leave(NoteLeave request) {
    return whileCurrent(() -> presence.left(request));
  }

  void relayGone() {
    var _ = whileCurrent(() -> presence.changeRelay(null));
  }

  private CompletableFuture<None> whileCurrent(Runnable task) {
    return CompletableFuture.supplyAsync(
        () -> {
          if (!relay.equals(presence.relay())) {
            throw ErrorCode.NOT_OWNED.because("Another relay has taken this one's place");
          }
          task.run();
          return None.NONE;
        },
        thread);
  }

  /** The caller is not authenticated yet, so it learns nothing about which rooms there are. */
  private void checkAndAdmit(AdmitMember request) {
    Supplier<StaylineException> forged =
        () -> ErrorCode.BAD_GRANT.because("This grant was not given here, or has been changed");
    Signed<Grant> grant = Signed.read(request.grant(), Grant.class).orElseThrow(forged);
    RecordWriter room =
        rooms
            .find(grant.statement().roomId())
            .filter(found -> found.ledger().grant(grant.statement().n()).equals(Optional.of(grant)))
            .orElseThrow(forged);
    Signed<Proof> proof =
        Signed.read(request.proof(), Proof.class)
            .orElseThrow(() -> ErrorCode.BAD_GRANT.because("The proof is malformed"));
    if (!proof.statement().challenge().equals(request.challenge())) {
      throw ErrorCode.BAD_GRANT.because("The proof does not answer this connection's challenge");
    }
    if (!gateway.isActive(grant.statement().by())) {
      throw ErrorCode.BAD_GRANT.because(
          "The device that gave this grant has been revoked, or has expired");
    }
    access.requireAdmitting(room);
    presence.admit(room, grant, request.proof());
  }
}
