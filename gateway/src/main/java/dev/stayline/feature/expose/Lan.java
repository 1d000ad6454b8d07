package dev.stayline.feature.expose;

import dev.stayline.ground.config.OwnAddress;
import dev.stayline.ground.config.Subnet;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.ExposeOperations.WayIn;
import dev.stayline.protocol.operation.ExposeOperations.WayOffer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The local network, with a self-signed certificate.
 *
 * @param address null for all of this machine's
 */
record Lan(@Nullable String address) implements ExposureMethod {
  private static final String NO_NETWORK = "This machine is on no network.";

  @Override
  public WayOffer offer() {
    boolean possible = OwnAddress.find().isPresent();
    return new WayOffer(
        WayIn.LAN,
        "The local network",
        possible,
        possible
            ? "For devices on the same network. The certificate is self-signed, so a phone's browser warns of it, cannot install the app and gets no notifications. An iPhone may refuse to connect at all."
            : NO_NETWORK);
  }

  @Override
  public String host() {
    return address == null
        ? OwnAddress.find().orElseThrow(() -> ErrorCode.NOT_AVAILABLE.because(NO_NETWORK))
        : literal(address).getHostAddress();
  }

  @Override
  public int standardPort() {
    return 7443;
  }

  /** A preview has the same port on loopback already. */
  @Override
  public InetSocketAddress listenAt(int publicPort, boolean preview) {
    return address == null && !preview
        ? new InetSocketAddress(publicPort)
        : new InetSocketAddress(literal(host()), publicPort);
  }

  private static InetAddress literal(String text) {
    return Subnet.literal(text)
        .filter(found -> !found.isAnyLocalAddress())
        .orElseThrow(() ->
            ErrorCode.INVALID_PARAMS.because(
                "The address must be one of this machine's, such as 192.168.1.20"));
  }

  @Override
  public Optional<Tunnel.Program> tunnel(int publicPort, int localPort, boolean preview) {
    return Optional.empty();
  }

  @Override
  public String whyUnreachable(int publicPort) {
    return "This machine's firewall must let port %d in".formatted(publicPort);
  }
}
