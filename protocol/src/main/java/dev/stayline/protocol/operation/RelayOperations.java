package dev.stayline.protocol.operation;

import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.Operation.RunsOn;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a media relay asks of the room service. Each needs a connection. When that ends, all of the
 * relay's members have left.
 */
@OperationGroup.Listed(as = "relay")
public final class RelayOperations implements OperationGroup {
  public static final Operation<RegisterRelay, None> REGISTER =
      new Operation<>(
              "relay.register",
              Role.OWNER,
              RegisterRelay.class,
              None.class,
              "Makes this connection the rooms' relay, in place of any other, or tells its new address. `stayline room relay` calls it, and must be of the same `version`. Needs a connection.")
          .on(RunsOn.ROOM_HOST)
          .holding(_ -> RelayOperations.THE_RELAY);
  public static final Operation<AdmitMember, None> ADMIT =
      new Operation<>(
              "relay.admit",
              Role.OWNER,
              AdmitMember.class,
              None.class,
              "Records a join, if the grant holds and the proof answers the relay's challenge. Needs a connection.")
          .on(RunsOn.ROOM_HOST);
  public static final Operation<NoteTrack, None> PUBLISH =
      new Operation<>(
              "relay.publish",
              Role.OWNER,
              NoteTrack.class,
              None.class,
              "Records that a member publishes a track. Needs a connection.")
          .on(RunsOn.ROOM_HOST);
  public static final Operation<NoteLeave, None> LEAVE =
      new Operation<>(
              "relay.leave",
              Role.OWNER,
              NoteLeave.class,
              None.class,
              "Records a leave, with the last verified receipt of each of the member's tracks. Needs a connection.")
          .on(RunsOn.ROOM_HOST);

  /** Carries {@link Recorded} to the relay. */
  public static final String RECORDED = "relay.recorded";

  /** Carries {@link Dismissal} to the relay. */
  public static final String DISMISS = "relay.dismiss";

  /** Tells a relay that another has taken its place. */
  public static final String REPLACED = "relay.replaced";

  /** What a registered relay holds. No session has this id. */
  public static final String THE_RELAY = "";

  private RelayOperations() {}

  public record RegisterRelay(
      String version, String url, @Nullable String fingerprint, @Nullable String quicFingerprint) {}

  public record AdmitMember(String grant, String proof, String challenge) {}

  public record NoteTrack(String roomId, Long member, String track) {}

  /** A member is {@code lost} if it fell silent, or the relay is stopping. */
  public record NoteLeave(String roomId, Long member, Boolean lost, List<String> receipts) {}

  /** A record that has been stored, and before it the key log and, for a join, the grant. */
  public record Recorded(List<String> keys, @Nullable String grant, String record) {}

  /** A member must go. The relay answers with a leave, so that the record has its last receipts. */
  public record Dismissal(String roomId, long member, String reason) {}
}
