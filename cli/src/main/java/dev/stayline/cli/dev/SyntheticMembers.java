package dev.stayline.cli.dev;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.DevOperations.JoinRoom;
import dev.stayline.protocol.operation.DevOperations.Joined;
import dev.stayline.protocol.operation.DevOperations.LeaveRoom;
import dev.stayline.protocol.operation.DevOperations.Left;
import dev.stayline.protocol.operation.DevOperations.MediaTransport;
import dev.stayline.protocol.operation.DevOperations.ReceiptKind;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.RoomOperations.IssuedGrant;
import dev.stayline.protocol.operation.RoomOperations.ShowRoom;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.room.record.RoomKey;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement;
import dev.stayline.room.record.TrackSource;
import dev.stayline.room.synthetic.Await;
import dev.stayline.room.synthetic.Participant;
import dev.stayline.room.synthetic.RoomClient;
import dev.stayline.room.synthetic.SyntheticTrack;
import dev.stayline.room.synthetic.ViewerStats;
import dev.stayline.room.transport.MediaThread;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * The synthetic participants that come and go by name, and the grants that they have been given.
 * Its methods block.
 */
final class SyntheticMembers implements AutoCloseable {
  private static final SyntheticTrack.Shape TRICKLE = new SyntheticTrack.Shape(10, 10, 200, 200);

  private record Name(String roomId, String name) {}

  private record Player(
      Participant participant, ViewerStats audience, List<SyntheticTrack> pumps) {}

  private final MediaThread thread = new MediaThread("participants");
  private final Map<Name, String> grants = new HashMap<>();
  private final Map<Name, Player> players = new HashMap<>();

  void keep(String roomId, IssuedGrant grant) {
    grants.put(new Name(roomId, grant.name()), grant.grant());
  }

  Joined join(RoomClient venue, JoinRoom request) {
    Name name = new Name(request.roomId(), request.name());
    String grant = request.grant() != null ? request.grant() : grants.get(name);
    List<String> tracks = requireNonNullElse(request.tracks(), List.of());
    tracks.forEach(track -> TrackSource.checkName(String.valueOf(track)));
    if (grant == null) {
      throw ErrorCode.NOT_FOUND.because(
          "'%s' has no grant for that room; room.grant gives one", Excerpt.of(name.name(), 64));
    }
    if (Signed.read(grant, Statement.Grant.class)
        .filter(given -> !given.statement().roomId().equals(name.roomId()))
        .isPresent()) {
      throw ErrorCode.BAD_GRANT.because("That grant is for another room");
    }
    Player there = players.get(name);
    if (there != null && !there.participant().ended().isDone()) {
      throw ErrorCode.ALREADY_EXISTS.because("'%s' is in that room already", name.name());
    }
    RoomKey key = RoomKey.forDevelopment(name.name());
    RoomClient.Route way =
        new RoomClient.Route(
            venue.relayOf(name.roomId()),
            requireNonNullElse(request.transport(), MediaTransport.WEBSOCKET),
            null);
    Participant participant = StaylineException.await(venue.join(way, thread, grant, key));
    Player player = new Player(participant, new ViewerStats(), new ArrayList<>());
    participant.thread().execute(() -> player.audience().seat(participant, false));
    for (String track : new LinkedHashSet<>(tracks)) {
      SyntheticTrack pump =
          new SyntheticTrack(
              StaylineException.await(participant.run(() -> participant.publish(track))),
              TRICKLE,
              Long.MAX_VALUE,
              requireNonNullElse(request.receipts(), ReceiptKind.VALID),
              key);
      player.pumps().add(pump);
      var _ = pump.start(participant, Duration.ZERO);
    }
    players.put(name, player);
    return new Joined(participant.member(), key.publicKey().hex());
  }

  Left leave(RoomClient venue, LeaveRoom request) {
    Player player = players.remove(new Name(request.roomId(), request.name()));
    if (player == null) {
      throw ErrorCode.NOT_FOUND.because(
          "'%s' has not joined that room", Excerpt.of(request.name(), 64));
    }
    player.participant().leave().join();
    LongSupplier gone =
        () ->
            venue.call(RoomOperations.SHOW, new ShowRoom(request.roomId(), null)).present().stream()
                    .anyMatch(visit -> visit.member() == player.participant().member())
                ? 0
                : 1;
    if (!Await.until(gone, 1)) {
      throw ErrorCode.TIMEOUT.because(
          "'%s' has disconnected, and the room has not recorded that yet", request.name());
    }
    return new Left(
        player.pumps().stream().mapToLong(SyntheticTrack::sent).sum(), player.audience().objects());
  }

  @Override
  public void close() {
    players.values().forEach(player -> player.participant().leave().join());
    thread.close();
  }
}
