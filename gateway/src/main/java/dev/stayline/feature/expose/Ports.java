package dev.stayline.feature.expose;

import dev.stayline.ground.config.Network;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/** The gateway's network doors, as far as a way in needs them. Every method may block. */
public interface Ports {
  /** A port that listens. Closing it ends its connections too. */
  record Open(int port, Runnable close) {}

  /** Opens something at an address, with TLS if it is given an identity. */
  interface Opener {
    Open open(InetSocketAddress address, @Nullable TlsIdentity identity) throws IOException;
  }

  Network settings();

  boolean admitsAnonymous();

  /** Returns that of the gateway's own port, if that has TLS. */
  @Nullable TlsIdentity ownIdentity();

  /** Returns one with the home's self-signed certificate. */
  TlsIdentity newIdentity() throws IOException;

  /**
   * Returns how to open one more port for the gateway, known as {@code url} and perhaps behind a
   * proxy on loopback.
   */
  Opener gatewayAt(URI url, boolean behindProxy);

  /** Has links and previews use a route or, with none, the gateway's own port. */
  void advertise(@Nullable ActiveExposure route);

  /** Returns what links hold. */
  URI url();

  boolean isSelfSigned();
}
