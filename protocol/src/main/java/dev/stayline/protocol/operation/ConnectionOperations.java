package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.Operation.RunsOn;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on a connection's identity, and on who is in a session and who controls it. */
@OperationGroup.Listed(as = "control")
public final class ConnectionOperations implements OperationGroup {
  /** The newest version of the protocol. A gateway also speaks every earlier one. */
  public static final int PROTOCOL_VERSION = 1;

  public static final Operation<Hello, Welcome> HELLO =
      new Operation<>(
              "connection.hello",
              Role.OBSERVER,
              Hello.class,
              Welcome.class,
              "Agrees on the newest protocol version that both sides speak. With `resume`, takes over from an earlier connection. A connection that never says hello speaks version 1. Needs a connection.")
          .openTo(Guests.SHARE_LINKS)
          .on(RunsOn.ANY_HOST_WITHOUT_STORE)
          .openToAgents();

  public static final Operation<Switch, Snapshot> SWITCH =
      new Operation<>(
          "session.switch",
          Role.OBSERVER,
          Switch.class,
          Snapshot.class,
          "Attaches to a session and detaches from all others, or does neither. Unless `force` is true, the last driver cannot leave an open request. Needs a connection.");

  public static final Operation<ReadPresence, Presence> PRESENCE =
      new Operation<>(
              "session.presence",
              Role.OBSERVER,
              ReadPresence.class,
              Presence.class,
              "Says who is attached. With `follow`, sends every change for as long as this connection is attached.")
          .holding(in -> Boolean.TRUE.equals(in.follow()) ? in.sessionId() : null);

  public static final Operation<Claim, Lease> CLAIM =
      new Operation<>(
              "session.claim",
              Role.DRIVER,
              Claim.class,
              Lease.class,
              "Takes or renews sole control for `seconds` (default 60, at most 3600). An owner can take it from another with `force`. Needs a connection.")
          .withoutControl()
          .holding(Claim::sessionId);

  public static final Operation<SessionRef, None> RELEASE =
      new Operation<>(
          "session.release",
          Role.DRIVER,
          SessionRef.class,
          None.class,
          "Gives up sole control. Needs a connection.");

  /** Carries {@link Presence} to a connection that follows it. */
  public static final String PRESENCE_CHANGED = "presence.changed";

  /**
   * The last message on a byte stream that the gateway closes, with {@code code} and {@code
   * reason}.
   */
  public static final String CLOSING = "connection.closing";

  private ConnectionOperations() {}

  /** Gives the newest version that the client speaks. */
  public record Hello(Integer protocolVersion, @Nullable Resume resume) {}

  /** What an earlier {@link Welcome} said. */
  public record Resume(
      String connectionId, long generation, String bootId, long capabilityGeneration) {}

  /**
   * Who this connection is.
   *
   * @param generation 1, and one more with each takeover. It is the epoch of channels' frames
   * @param resumed whether it now holds what the earlier connection held
   */
  public record Welcome(
      int protocolVersion,
      String connectionId,
      long generation,
      String bootId,
      long capabilityGeneration,
      boolean resumed,
      String deviceId,
      Role role) {
    public Resume resume() {
      return new Resume(connectionId, generation, bootId, capabilityGeneration);
    }
  }

  public record Switch(
      String sessionId, @Nullable AttachMode mode, @Nullable Long after, @Nullable Boolean force)
      implements AboutSession {}

  public record ReadPresence(String sessionId, @Nullable Boolean follow) implements AboutSession {}

  public record Presence(String sessionId, List<Participant> attached, @Nullable Lease lease) {}

  public record Participant(
      String connectionId, String deviceId, String deviceName, String door, AttachMode mode) {}

  public record Claim(String sessionId, @Nullable Integer seconds, @Nullable Boolean force)
      implements AboutSession {
    public Claim {
      if (seconds != null && (seconds < 1 || seconds > 3600)) {
        throw ErrorCode.INVALID_PARAMS.because("'seconds' must be 1 to 3600");
      }
    }
  }

  /** The generation stays the same through renewals, and is higher for each later claim. */
  public record Lease(String deviceId, long generation, String expiresAt) {}
}
