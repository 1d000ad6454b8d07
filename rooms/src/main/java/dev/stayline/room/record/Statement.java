package dev.stayline.room.record;

import dev.stayline.protocol.operation.RoomOperations.RoomRole;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/**
 * Something that a key says about one room. Its type is its record's name with a small first
 * letter.
 */
public sealed interface Statement {
  String roomId();

  /** A statement with a place in a chain: its number from 1, and the chain's head before it. */
  sealed interface Link extends Statement {
    long n();

    String previous();

    String at();
  }

  /** What the room's clock signs. */
  sealed interface Tick extends Link {}

  /** Opens a room. {@code sessionId} is empty if it stands alone. */
  record Descriptor(String roomId, String at, String title, String sessionId, String by)
      implements Statement {}

  record Head(long length, String head) {}

  /** Says where each chain ended at an export, so that a cut one shows. */
  record Heads(String roomId, String at, Head keys, Head grants, Head clock, String signer)
      implements Statement {}

  /** Names the key that signs the other two chains from these numbers on. */
  record ClockKey(
      String roomId,
      long n,
      String previous,
      String at,
      String key,
      long grantsFrom,
      long clockFrom)
      implements Link {}

  record Grant(
      String roomId,
      long n,
      String previous,
      String at,
      String key,
      String name,
      RoomRole role,
      String expiresAt,
      String by,
      String byName)
      implements Link {
    public boolean isOverAt(Instant time) {
      return !time.isBefore(Instant.parse(expiresAt));
    }
  }

  /** The grant admits nobody from the clock's record {@code clockFrom} on. */
  record Revoke(
      String roomId, long n, String previous, String at, long grant, long clockFrom, String by)
      implements Link {}

  record Join(String roomId, long n, String previous, String at, long grant, String proof)
      implements Tick {}

  record Publish(String roomId, long n, String previous, String at, long member, String track)
      implements Tick {}

  record Leave(
      String roomId,
      long n,
      String previous,
      String at,
      long member,
      String reason,
      List<String> receipts)
      implements Tick {}

  record Close(String roomId, long n, String previous, String at, String by) implements Tick {}

  /** A participant's answer to a relay's challenge. */
  record Proof(String roomId, long grant, String challenge) implements Statement {}

  /** A publisher's signed claim to one object. Each track's receipts are a chain. */
  record Receipt(
      String roomId,
      long n,
      String previous,
      String at,
      String publisher,
      long member,
      String track,
      long group,
      long object,
      String hash)
      implements Link {}

  static String time(Instant instant) {
    return instant.truncatedTo(ChronoUnit.MILLIS).toString();
  }
}
