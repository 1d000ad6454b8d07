package dev.stayline.feature.room;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.RoomOperations.IssuedGrant;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.protocol.operation.RoomOperations.RoomDetail;
import dev.stayline.protocol.operation.RoomOperations.ShowRoom;
import dev.stayline.protocol.operation.RoomOperations.Verdict;
import dev.stayline.protocol.operation.RoomOperations.VerifyRecord;
import dev.stayline.protocol.proof.VerifyingKey;
import dev.stayline.room.record.RecordVerifier;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement;
import dev.stayline.room.service.Actor;
import dev.stayline.room.service.RoomService;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * The handlers of the operations on rooms.
 *
 * @param relay says where the relay is, if there is one; it may block
 */
record RoomHandlers(Core core, RoomService rooms, Supplier<Optional<RelayAddress>> relay) {
  public void addTo(Catalogue catalogue) {
    catalogue.add(RoomOperations.CREATE, (in, call) -> rooms.create(in, actorOf(call)));
    catalogue.add(RoomOperations.LIST, (in, call) -> rooms.list(in, actorOf(call)));
    catalogue.add(
        RoomOperations.GRANT,
        (in, call) -> rooms.grant(in, actorOf(call)).thenApplyAsync(this::issued, core.readers()));
    catalogue.add(RoomOperations.REVOKE, (in, call) -> rooms.revoke(in, actorOf(call)));
    catalogue.add(
        RoomOperations.SHOW,
        (in, call) ->
            rooms.show(in, actorOf(call)).thenApplyAsync(this::withRelay, core.readers()));
    catalogue.add(RoomOperations.ROTATE, (in, call) -> rooms.rotate(in.roomId(), actorOf(call)));
    catalogue.add(RoomOperations.CLOSE, (in, call) -> rooms.close(in.roomId(), actorOf(call)));
    catalogue.add(RoomOperations.VERIFY, this::verify);
  }

  private IssuedGrant issued(Signed<Statement.Grant> signed) {
    Statement.Grant grant = signed.statement();
    return new IssuedGrant(
        grant.n(),
        signed.line(),
        grant.key(),
        grant.name(),
        grant.role(),
        grant.expiresAt(),
        relay.get().orElse(null));
  }

  private RoomDetail withRelay(RoomDetail detail) {
    return detail.at(detail.room().open() ? relay.get().orElse(null) : null);
  }

  private CompletableFuture<Verdict> verify(VerifyRecord request, Call call) {
    List<VerifyingKey> trusted =
        request.keys() == null
            ? core.keys().all()
            : request.keys().stream().map(VerifyingKey::new).toList();
    CompletableFuture<String> record =
        request.roomId() == null
            ? completedFuture(requireNonNull(request.record()))
            : rooms
                .show(new ShowRoom(request.roomId(), true), actorOf(call))
                .thenApply(detail -> requireNonNull(detail.record()));
    return record.thenCompose(
        text -> core.work().read(call, "the record", () -> RecordVerifier.verify(text, trusted)));
  }

  private static Actor actorOf(Call call) {
    Device device = call.device();
    return new Actor(device.id(), device.name(), device.role(), device.sessionId());
  }
}
