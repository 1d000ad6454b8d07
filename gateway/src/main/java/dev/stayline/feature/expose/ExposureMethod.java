package dev.stayline.feature.expose;

import dev.stayline.protocol.operation.ExposeOperations.WayOffer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;

/** What differs between the ways in. Every method may block. */
sealed interface ExposureMethod permits Lan, Tailscale, SshServer {
  WayOffer offer();

  /** Returns the name or address at which devices find the gateway, or refuses with the cause. */
  String host();

  int standardPort();

  /** Says whether TLS ends in front of the gateway, on this machine. */
  default boolean endsTls() {
    return false;
  }

  /** Returns where to listen for what devices send to a port. */
  default InetSocketAddress listenAt(int publicPort, boolean preview) {
    return new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
  }

  /** Returns the program that carries a public port to a local one, if one is needed. */
  Optional<Tunnel.Program> tunnel(int publicPort, int localPort, boolean preview);

  /** Says what to look at when a port that is set up cannot be reached. */
  String whyUnreachable(int publicPort);
}
