package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.Operation.RunsOn;
import dev.stayline.protocol.proof.VerifyingKey;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations on live rooms and their records. */
@OperationGroup.Listed(as = "rooms")
public final class RoomOperations implements OperationGroup {
  public static final Operation<CreateRoom, RoomSummary> CREATE =
      new Operation<>(
              "room.create",
              Role.DRIVER,
              CreateRoom.class,
              RoomSummary.class,
              "Opens a room. With a `sessionId` it is that session's room, and closes with it; if the session has an open room already, that is the result.")
          .openTo(Guests.SHARE_LINKS)
          .on(RunsOn.ROOM_HOST);
  public static final Operation<ListRooms, RoomList> LIST =
      new Operation<>(
              "room.list",
              Role.OBSERVER,
              ListRooms.class,
              RoomList.class,
              "Lists the open rooms and then the 100 newest closed ones, or only those of a session.")
          .openTo(Guests.SHARE_LINKS)
          .on(RunsOn.ROOM_HOST);
  public static final Operation<GrantAccess, IssuedGrant> GRANT =
      new Operation<>(
              "room.grant",
              Role.OBSERVER,
              GrantAccess.class,
              IssuedGrant.class,
              "Lets the holder of an Ed25519 `key` into a room as `publisher` or `viewer`, for `seconds` (default 12 hours, at most 30 days). The `role` and `name` are by default the caller's: a driver publishes, and an observer views. A grant ends with the device that gave it.")
          .openTo(Guests.SHARE_LINKS)
          .on(RunsOn.ROOM_HOST)
          .asTool(
              ToolOffer.adding(Toolset.DEV)
                  .saying(
                      "Lets `name` into a room as `publisher` (the default) or `viewer`, for `seconds` (default 12 hours). The same name always gives the same key. room_join then uses the grant.")
                  .without("key"));
  public static final Operation<RevokeGrant, None> REVOKE =
      new Operation<>(
              "room.revoke",
              Role.DRIVER,
              RevokeGrant.class,
              None.class,
              "Ends a grant, and disconnects whoever joined with it.")
          .openTo(Guests.SHARE_LINKS)
          .on(RunsOn.ROOM_HOST);
  public static final Operation<ShowRoom, RoomDetail> SHOW =
      new Operation<>(
              "room.show",
              Role.OBSERVER,
              ShowRoom.class,
              RoomDetail.class,
              "Says who is present, what they have published, and how many records the clock has signed. With `record` true, it also gives the whole signed record.")
          .openTo(Guests.SHARE_LINKS)
          .on(RunsOn.ROOM_HOST)
          .asTool(ToolOffer.reading(Toolset.DEV));
  public static final Operation<RoomRef, None> ROTATE =
      new Operation<>(
              "room.rotate",
              Role.OWNER,
              RoomRef.class,
              None.class,
              "Gives a room's clock a new key. What the old one has signed stays valid, and it can sign no more.")
          .on(RunsOn.ROOM_HOST);
  public static final Operation<RoomRef, None> CLOSE =
      new Operation<>(
              "room.close",
              Role.DRIVER,
              RoomRef.class,
              None.class,
              "Disconnects everybody, and ends the room's record. It is safe to repeat.")
          .openTo(Guests.SHARE_LINKS)
          .on(RunsOn.ROOM_HOST);
  public static final Operation<VerifyRecord, Verdict> VERIFY =
      new Operation<>(
              "receipt.verify",
              Role.OBSERVER,
              VerifyRecord.class,
              Verdict.class,
              "Checks a room's `record`, and any receipts after it, from its text and the trusted `keys` alone (default: this gateway's). A `roomId` stands for that room's record as it is now. One that fails is a result with `valid` false, which names the `chain` and the record `n`.")
          .openTo(Guests.SHARE_LINKS)
          .on(in -> in.roomId() == null ? RunsOn.ANY_HOST : RunsOn.ROOM_HOST)
          .asTool(ToolOffer.reading(Toolset.DEV));

  private static final long MAX_GRANT_SECONDS = Duration.ofDays(30).toSeconds();
  private static final Pattern LABEL = Pattern.compile("[^\\p{Cc}\\p{Cs}]{1,200}");

  private RoomOperations() {}

  /** What a grant allows. A publisher also views. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum RoomRole {
    PUBLISHER,
    VIEWER;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public record CreateRoom(@Nullable String title, @Nullable String sessionId) {
    public CreateRoom {
      checkLabel("title", title);
    }
  }

  public record RoomRef(String roomId) {}

  public record RoomSummary(
      String roomId,
      String title,
      @Nullable String sessionId,
      String createdAt,
      boolean open,
      int present) {}

  public record ListRooms(@Nullable String sessionId) {}

  public record RoomList(List<RoomSummary> rooms) {}

  public record GrantAccess(
      String roomId,
      String key,
      @Nullable RoomRole role,
      @Nullable String name,
      @Nullable Long seconds) {
    public GrantAccess {
      key = keyIn("key", key).hex();
      checkLabel("name", name);
      if (seconds != null && (seconds < 1 || seconds > MAX_GRANT_SECONDS)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'seconds' must be from 1 to %d, which is 30 days", MAX_GRANT_SECONDS);
      }
    }
  }

  /**
   * Where media goes. WebTransport and QUIC are on the same host and port as the WebSocket.
   *
   * @param builtIn whether it is the gateway's own {@code /moq}, by whatever name a client knows
   *     that
   * @param fingerprint the SHA-256 of the WebSocket's certificate, if that is self-signed
   * @param quicFingerprint that of the QUIC certificate; null if there is no QUIC
   */
  public record RelayAddress(
      String url,
      boolean builtIn,
      @Nullable String fingerprint,
      @Nullable String quicFingerprint) {}

  /**
   * The {@code grant} is no secret: it is of use only with its key. There is no {@code relay} while
   * none runs.
   */
  public record IssuedGrant(
      long grantId,
      String grant,
      String key,
      String name,
      RoomRole role,
      String expiresAt,
      @Nullable RelayAddress relay) {
    public IssuedGrant at(@Nullable RelayAddress other) {
      return new IssuedGrant(grantId, grant, key, name, role, expiresAt, other);
    }
  }

  public record RevokeGrant(String roomId, Long grantId) {}

  public record ShowRoom(String roomId, @Nullable Boolean record) {}

  /**
   * What one member has published under one name.
   *
   * @param objects how many its last receipt vouches for, which is known once the member has left
   * @param receipts how many of its receipts were given after the record
   */
  public record PublishedTrack(String name, String at, long objects, long receipts) {}

  /**
   * One stay in a room. Its {@code member} is the number of the record of its joining.
   *
   * @param grantedBy the name of the device that gave the grant
   */
  public record Visit(
      long member,
      long grantId,
      String key,
      String name,
      RoomRole role,
      String grantedBy,
      String joinedAt,
      @Nullable String leftAt,
      @Nullable String leftBecause,
      List<PublishedTrack> tracks) {}

  public record RoomDetail(
      RoomSummary room,
      List<Visit> present,
      long records,
      @Nullable RelayAddress relay,
      @Nullable String record) {
    public RoomDetail at(@Nullable RelayAddress other) {
      return new RoomDetail(room, present, records, other, record);
    }
  }

  public record VerifyRecord(
      @Nullable String record, @Nullable String roomId, @Nullable List<String> keys) {
    public VerifyRecord {
      if ((record == null) == (roomId == null)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "receipt.verify takes either a 'record' or a 'roomId'");
      }
      if (keys != null) {
        if (keys.isEmpty() || keys.size() > 16) {
          throw ErrorCode.INVALID_PARAMS.because("'keys' must hold 1 to 16 keys");
        }
        keys = keys.stream().map(key -> keyIn("keys", String.valueOf(key)).hex()).toList();
      }
    }
  }

  /**
   * Has {@code chain}, {@code n} and {@code reason} if it is not valid, and otherwise all the rest.
   */
  public record Verdict(
      boolean valid,
      @Nullable String chain,
      @Nullable Long n,
      @Nullable String reason,
      @Nullable RoomSummary room,
      @Nullable String asOf,
      @Nullable Long records,
      @Nullable List<Visit> present,
      @Nullable List<Visit> left) {}

  private static VerifyingKey keyIn(String parameter, String text) {
    return VerifyingKey.parse(text)
        .orElseThrow(() ->
            ErrorCode.INVALID_PARAMS.because(
                "'%s' takes an Ed25519 public key, as 64 hexadecimal digits or in PEM", parameter));
  }

  private static void checkLabel(String parameter, @Nullable String text) {
    if (text != null && (text.isBlank() || !LABEL.matcher(text).matches())) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'%s' must be one line of 1 to 200 characters", parameter);
    }
  }
}
