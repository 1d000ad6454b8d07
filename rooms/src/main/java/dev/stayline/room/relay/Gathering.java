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

/** Those who are in one room, and the record's lines about them, which each of them is told. */
final class Gathering {
  private record Seat(Visitor visitor, List<Track.Frame> lines) {}

  private final SequencedMap<Long, Seat> seats = new LinkedHashMap<>();

  /** The members that have published something, by the names of their broadcasts. */
  private final Map<String, Visitor> publishers = new LinkedHashMap<>();

  private List<String> keys = List.of();

  boolean isEmpty() {
    return seats.isEmpty();
  }

  Stream<Visitor> visitors() {
    return seats.values().stream().map(Seat::visitor);
  }

  void keys(List<String> log) {
    if (log.size() > keys.size()) {
      tellAll(log.subList(keys.size(), log.size()));
      keys = log;
    }
  }

  void seat(Visitor visitor, Join join, Signed<Grant> grant, String line) {
    Seat seat = new Seat(visitor, new ArrayList<>(List.of(tellAll(List.of(grant.line(), line)))));
    seats.put(join.n(), seat);
    visitor.admitted(this, grant.statement(), join);
    visitor.hear(encode(keys));
    seats.values().forEach(each -> each.lines().forEach(visitor::hear));
    publishers.keySet().forEach(broadcast -> visitor.announce(broadcast, true));
  }

  void published(Publish publish, String line) {
    Seat seat = seats.get(publish.member());
    if (seat != null) {

      seat.visitor().published(publish.track());
      publishers.put(Names.of(publish.member()), seat.visitor());
      visitors().forEach(visitor -> visitor.announce(Names.of(publish.member()), true));
      seat.lines().add(tellAll(List.of(line)));
    }
  }

  void dismiss(Dismissal dismissal) {
    Optional.ofNullable(seats.get(dismissal.member()))
        .ifPresent(seat ->
            seat.visitor()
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
      seat.visitor()
          .end(ErrorCode.CONNECTION_LOST.because("The room has recorded this member's leave"));
      publishers.remove(Names.of(member));
      visitors().forEach(visitor -> visitor.announce(Names.of(member), false));
      tellAll(List.of(line));
    }
  }

  @Nullable Track find(String broadcast, String track) {
    Visitor publisher = publishers.get(broadcast);
    return publisher == null ? null : publisher.served(track);
  }

  private Track.Frame tellAll(List<String> lines) {
    Track.Frame news = encode(lines);
    visitors().forEach(visitor -> visitor.hear(news));
    return news;
  }

  private static Track.Frame encode(List<String> lines) {
    return new Track.Frame(String.join("\n", lines).getBytes(UTF_8));
  }
}
