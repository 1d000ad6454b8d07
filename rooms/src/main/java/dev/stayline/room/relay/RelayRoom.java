package dev.stayline.room.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.RelayOperations.Dismissal;
import dev.stayline.room.moq.Track;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Join;
import dev.stayline.room.record.Statement.Publish;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The members who are in one room, and the record's lines about them, which each member is sent.
 */
final class RelayRoom {
  private record Seat(RelayConnection client, List<Track.Frame> lines) {}

  private final SequencedMap<Long, Seat> seats = new LinkedHashMap<>();

  /** The members that have published something, by the names of their broadcasts. */
  private final Map<String, RelayConnection> publishers = new LinkedHashMap<>();

  private List<String> keys = List.of();

  boolean isEmpty() {
    return seats.isEmpty();
  }

  Stream<RelayConnection> clients() {
    return seats.values().stream().map(Seat::client);
  }

  void keys(List<String> log) {
    if (log.size() > keys.size()) {
      tellAll(log.subList(keys.size(), log.size()));
      keys = log;
    }
  }

  void seat(RelayConnection client, Join join, Signed<Grant> grant, String line) {
    Seat seat = new Seat(client, new ArrayList<>(List.of(tellAll(List.of(grant.line(), line)))));
    seats.put(join.n(), seat);
    client.admitted(this, grant.statement(), join);
    client.hear(encode(keys));
    seats.values().forEach(each -> each.lines().forEach(client::hear));
    publishers.keySet().forEach(broadcast -> client.announce(broadcast, true));
  }

  void published(Publish publish, String line) {
    Seat seat = seats.get(publish.member());
    if (seat != null) {

      seat.client().published(publish.track());
      publishers.put(TrackNames.of(publish.member()), seat.client());
      clients().forEach(client -> client.announce(TrackNames.of(publish.member()), true));
      seat.lines().add(tellAll(List.of(line)));
    }
  }

  void dismiss(Dismissal dismissal) {
    Optional.ofNullable(seats.get(dismissal.member()))
        .ifPresent(seat ->
            seat.client()
                .end(
                    switch (dismissal.reason()) {
                      case "closed" -> ErrorCode.ROOM_CLOSED.because("This room has been closed");
                      case "expired" -> ErrorCode.BAD_GRANT.because("The grant has expired");
                      default -> ErrorCode.BAD_GRANT.because("The grant has been revoked");
                    }));
  }

  void left(long member, String line) {
    Seat seat = seats.remove(member);
    if (seat != null) {
      seat.client()
          .end(ErrorCode.CONNECTION_LOST.because("The room has recorded this member's leave"));
      publishers.remove(TrackNames.of(member));
      clients().forEach(client -> client.announce(TrackNames.of(member), false));
      tellAll(List.of(line));
    }
  }

  @Nullable Track find(String broadcast, String track) {
    RelayConnection publisher = publishers.get(broadcast);
    return publisher == null ? null : publisher.served(track);
  }

  private Track.Frame tellAll(List<String> lines) {
    Track.Frame news = encode(lines);
    clients().forEach(client -> client.hear(news));
    return news;
  }

  private static Track.Frame encode(List<String> lines) {
    return new Track.Frame(String.join("\n", lines).getBytes(UTF_8));
  }
}
