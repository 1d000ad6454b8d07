package dev.stayline.room.service;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.room.record.RoomChain;
import java.util.stream.Stream;

/** The service's bounds: open rooms, members present in one, and lines in one's record. */
public record RoomLimits(int openRooms, int members, int records) {
  /** An observer can neither fill the record nor take all the seats. */
  void requireShareFor(String observerId, RecordWriter room) {
    long seats =
        room.ledger().present().stream()
            .filter(member -> member.grant().by().equals(observerId))
            .count();
    if (seats >= Math.ceilDiv(members, 4)
        || room.ledger().linesOwedTo(observerId) >= Math.ceilDiv(records, 10)) {
      throw ErrorCode.ROOM_FULL.because(
          "One observer may have a quarter of room_members and a tenth of room_records, and this one has had that");
    }
  }

  /** Leaves, revocations and the close are written regardless. */
  void requireSpaceIn(RecordWriter room) {
    if (Stream.of(RoomChain.values()).mapToLong(room::length).sum() >= records) {
      throw ErrorCode.ROOM_FULL.because(
          "This room's record has %d lines, which is the limit room_records. Close it, and open another",
          records);
    }
  }
}
