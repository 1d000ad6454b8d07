package dev.stayline.room.service;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.room.record.Statement.Descriptor;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds a room for a caller, and says whether it still lets people in. For the service's thread.
 */
record RoomAccess(RoomCache rooms, GatewayLookup gateway, Predicate<String> isClosing) {
  void requireOpen(String sessionId) {
    switch (gateway.sessionStatus(sessionId, Instant.MAX)) {
      case OPEN -> {}
      case CLOSED ->
          throw ErrorCode.SESSION_CLOSED.because("That session is closed, and so has no room");
      case GONE ->
          throw ErrorCode.NOT_FOUND.because("There is no session '%s'", Excerpt.of(sessionId, 64));
    }
  }

  void requireAdmitting(RecordWriter room) {
    room.ledger().requireOpen();
    if (isClosing.test(room.roomId())
        || sessionStatusOf(room.ledger().descriptor()) != GatewayLookup.SessionStatus.OPEN) {
      throw ErrorCode.ROOM_CLOSED.because("This room is closing");
    }
  }

  RecordWriter roomFor(Actor actor, String roomId) {
    Optional<RecordWriter> room = rooms.find(roomId);
    if (actor.sessionId() != null) {
      requireOwnSession(
          actor,
          room.map(found -> found.ledger().descriptor())
              .filter(found -> sessionStatusOf(found) != GatewayLookup.SessionStatus.GONE)
              .map(Descriptor::sessionId)
              .orElse(null));
    }
    return room.orElseThrow(() -> noRoom(roomId));
  }

  static StaylineException noRoom(String roomId) {
    return ErrorCode.NOT_FOUND.because(
        "There is no room '%s'; `stayline room` or room.list shows the rooms",
        Excerpt.of(roomId, 64));
  }

  static void requireOwnSession(Actor actor, @Nullable String sessionId) {
    if (actor.sessionId() != null && !actor.sessionId().equals(sessionId)) {
      throw ErrorCode.NOT_AVAILABLE.because(
          "This device is a share link, and has only its own session's room");
    }
  }

  GatewayLookup.SessionStatus sessionStatusOf(Descriptor room) {
    return room.sessionId().isEmpty()
        ? GatewayLookup.SessionStatus.OPEN
        : gateway.sessionStatus(room.sessionId(), Instant.parse(room.at()));
  }
}
