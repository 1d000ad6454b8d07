package dev.stayline.room.record;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.proof.Chain;
import java.util.Locale;

/** A room's three chains, in the order in which a record gives them. */
public enum RoomChain {
  KEYS,
  GRANTS,
  CLOCK;

  public static RoomChain of(Statement.Link link) {
    return switch (link) {
      case Statement.ClockKey _ -> KEYS;
      case Statement.Grant _, Statement.Revoke _ -> GRANTS;
      case Statement.Tick _ -> CLOCK;
      case Statement.Receipt _ -> throw ErrorCode.BAD_RECEIPT.because("it is a receipt");
    };
  }

  /** Returns the head of an empty chain, which ties it to its room and its name. */
  static String origin(String roomId, String chain) {
    return Chain.hash("stayline/room/1/" + roomId + "/" + chain);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
