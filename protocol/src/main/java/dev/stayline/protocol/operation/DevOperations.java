package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/**
 * Operations that the {@code stayline} command carries out itself, for developers of rooms. No
 * gateway has them.
 */
public final class DevOperations {
  public static final Operation<None, DevStack> START =
      new Operation<>(
              "dev.start",
              Role.OWNER,
              None.class,
              DevStack.class,
              "Starts a room service and a relay as processes of their own, on loopback, and opens a room. If they are running, it says where.")
          .asTool(ToolOffer.adding(Toolset.DEV).repeatable());
  public static final Operation<None, None> STOP =
      new Operation<>(
              "dev.stop",
              Role.OWNER,
              None.class,
              None.class,
              "Ends the participants and the stack, and deletes all that it stored.")
          .asTool(ToolOffer.changing(Toolset.DEV).repeatable());
  public static final Operation<JoinRoom, Joined> JOIN =
      new Operation<>(
              "room.join",
              Role.OWNER,
              JoinRoom.class,
              Joined.class,
              "Brings a synthetic participant into a room, with the development key of its `name` and the last grant given to that name, or else `grant`. It views everything, and until it leaves it publishes each of `tracks`.")
          .asTool(ToolOffer.adding(Toolset.DEV));
  public static final Operation<LeaveRoom, Left> LEAVE =
      new Operation<>(
              "room.leave",
              Role.OWNER,
              LeaveRoom.class,
              Left.class,
              "Disconnects a synthetic participant, and returns once its leave is recorded.")
          .asTool(ToolOffer.changing(Toolset.DEV));
  public static final Operation<TestRoom, Trial> TEST =
      new Operation<>(
              "room.test",
              Role.OWNER,
              TestRoom.class,
              Trial.class,
              "Sends `objects` (default 20) from a publisher to a viewer in a room of their own, and verifies its record. `impair`, such as `loss=5%,delay=20ms,seed=1`, needs the `transport` `quic`. With `receipts` other than `valid`, the relay should pass nothing.")
          .asTool(ToolOffer.adding(Toolset.DEV));

  private static final int MAX_OBJECTS = 100_000;

  private DevOperations() {}

  /** How a synthetic participant reaches the relay. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum MediaTransport {
    WEBSOCKET,
    QUIC;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * What a synthetic publisher sends beside its objects. Forged receipts are signed by another key.
   */
  @EnumNaming(KebabCaseStrategy.class)
  public enum ReceiptKind {
    VALID,
    NONE,
    FORGED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** {@code home} is the service's, and {@code key} verifies its records. */
  public record DevStack(
      String roomId,
      String service,
      String relay,
      String home,
      String key,
      long servicePid,
      long relayPid) {}

  public record JoinRoom(
      String roomId,
      String name,
      @Nullable String grant,
      @Nullable List<String> tracks,
      @Nullable MediaTransport transport,
      @Nullable ReceiptKind receipts) {}

  public record Joined(long member, String key) {}

  public record LeaveRoom(String roomId, String name) {}

  public record Left(long objectsSent, long objectsReceived) {}

  public record TestRoom(
      @Nullable Integer objects,
      @Nullable MediaTransport transport,
      @Nullable String impair,
      @Nullable ReceiptKind receipts) {
    public TestRoom {
      if (objects != null && (objects < 1 || objects > MAX_OBJECTS)) {
        throw ErrorCode.INVALID_PARAMS.because("'objects' must be from 1 to %d", MAX_OBJECTS);
      }
    }
  }

  /**
   * How a test or a load went. Each viewer should receive each object that was sent with a valid
   * receipt.
   *
   * @param receiptsVerified by the first viewer, which checks all that it gets
   * @param groupsRefused by the relay
   * @param packetsDropped by the impairment
   * @param relayCpuPercent of one core while objects were sent; known only for a relay that was
   *     started for this
   */
  public record Trial(
      boolean passed,
      MediaTransport transport,
      long objectsSent,
      long objectsReceived,
      long objectsLost,
      long receiptsVerified,
      long groupsRefused,
      long packetsDropped,
      long bytesReceived,
      double delayP50Ms,
      double delayP99Ms,
      double delayMaxMs,
      @Nullable Long relayCpuPercent,
      long ownCpuPercent,
      long records,
      boolean recordValid) {}
}
