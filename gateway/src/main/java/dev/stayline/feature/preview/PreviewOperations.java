package dev.stayline.feature.preview;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AboutSession;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TransferOperations;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on the ports on which a session's agent and terminals listen. */
@OperationGroup.Listed(as = "previews")
public final class PreviewOperations implements OperationGroup {
  public static final Operation<SessionRef, PortList> LIST =
      new Operation<>(
              "preview.list",
              Role.DRIVER,
              SessionRef.class,
              PortList.class,
              "Lists the ports on which a session's agent and terminals listen.")
          .withoutControl();

  public static final Operation<OpenPreview, PreviewLink> OPEN =
      new Operation<>(
              "preview.open",
              Role.DRIVER,
              OpenPreview.class,
              PreviewLink.class,
              "Returns a link that signs one browser in to the preview of such a port, within five minutes, and for as long as the calling device lasts. `host` is the name by which that browser reaches the gateway.")
          .withoutControl()
          .on(Operation.RunsOn.ANY_HOST);

  public static final Operation<PortRef, None> CLOSE =
      new Operation<>(
              "preview.close",
              Role.DRIVER,
              PortRef.class,
              None.class,
              "Signs every browser out of a preview. The server behind it goes on.")
          .withoutControl()
          .on(Operation.RunsOn.ANY_HOST);

  public static final Operation<ConnectPort, None> CONNECT =
      new Operation<>(
              "port.connect",
              Role.DRIVER,
              ConnectPort.class,
              None.class,
              "Joins a new `channel` to such a port, in both directions. The event `end` closes the way there. Needs a connection.")
          .withoutControl();

  private PreviewOperations() {}

  public record PortList(List<SessionPort> ports) {}

  public record SessionPort(int port, String program) {}

  public record PortRef(String sessionId, Integer port) implements AboutSession {}

  public record OpenPreview(String sessionId, Integer port, @Nullable String host)
      implements AboutSession {
    public OpenPreview {
      if (host != null && !host.matches("[\\w.-]{1,253}|\\[[\\p{XDigit}:.]{2,45}]")) {
        throw ErrorCode.INVALID_PARAMS.because("'host' is a name or an address, with no port");
      }
    }
  }

  public record PreviewLink(String url) {}

  public record ConnectPort(String sessionId, Integer port, Integer channel)
      implements AboutSession, TransferOperations.Tunnel {
    @Override
    public ConnectPort on(int other) {
      return new ConnectPort(sessionId, port, other);
    }
  }
}
