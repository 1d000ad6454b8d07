package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Channels and modules, and what the gateway asks of a peer for them. */
@OperationGroup.Listed(as = "channels")
public final class ChannelOperations implements OperationGroup {
  public static final Operation<OpenChannel, ChannelOpened> OPEN =
      new Operation<>(
          "channel.open",
          Role.DRIVER,
          OpenChannel.class,
          ChannelOpened.class,
          "Opens a channel to a `module`, or to the connection `to` in the session `sessionId`, once that has accepted. `channel` is odd, and higher than any before. Needs a connection.");

  public static final Operation<None, ModuleList> MODULES =
      new Operation<>(
          "module.list",
          Role.OBSERVER,
          None.class,
          ModuleList.class,
          "Lists the modules. Each of their methods is called as `MODULE.METHOD`.");

  public static final Operation<ModuleRef, None> SUBSCRIBE =
      new Operation<>(
          "module.subscribe",
          Role.OBSERVER,
          ModuleRef.class,
          None.class,
          "Sends a module's events as the notifications `MODULE.EVENT`. Needs a connection.");

  /** A request to a peer, with a {@link ChannelOffer}. Any result accepts, and an error refuses. */
  public static final String OFFER = "channel.offer";

  /** Carries a {@link ChannelError} about a frame that went nowhere. */
  public static final String ERROR = "channel.error";

  /** The first request to a module. Its result is a {@link ModuleDescription}. */
  public static final String DESCRIBE = "module.describe";

  private ChannelOperations() {}

  public record OpenChannel(
      Integer channel,
      Integer kind,
      String name,
      @Nullable String module,
      @Nullable String sessionId,
      @Nullable String to) {
    public OpenChannel {
      Ids.check("name", name);
      if (channel % 2 == 0 || kind > 255) {
        throw ErrorCode.INVALID_PARAMS.because("'channel' must be odd, and 'kind' 0 to 255");
      }
      if (module != null ? sessionId != null || to != null : sessionId == null || to == null) {
        throw ErrorCode.INVALID_PARAMS.because("Give either 'module', or 'sessionId' and 'to'");
      }
    }
  }

  public record ChannelOpened(int epoch) {}

  /** The channel's id on the receiving connection is even. {@code from} is a connection id. */
  public record ChannelOffer(
      int channel,
      int kind,
      int epoch,
      String name,
      String from,
      String deviceId,
      @Nullable String sessionId) {}

  public record ChannelError(int channel, String code, String message) {}

  public record ModuleRef(String module) {}

  public record ModuleDescription(List<ModuleMethod> methods, List<String> events) {}

  /** The role is the least that may call it. */
  public record ModuleMethod(String name, Role role) {}

  public record ModuleList(List<ModuleInfo> modules) {}

  /** The problem says why it last ended, while it is not running. */
  public record ModuleInfo(
      String name,
      boolean running,
      int restarts,
      List<ModuleMethod> methods,
      List<String> events,
      @Nullable String problem) {}
}
