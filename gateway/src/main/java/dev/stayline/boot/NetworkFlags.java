package dev.stayline.boot;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Network;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * What the command line says about the network doors.
 *
 * @param flags these take the place of the configuration's settings
 * @param allowPlaintext whether to listen beyond loopback without TLS
 * @param noAuthReason if given, a caller with no token is an owner
 */
public record NetworkFlags(Network flags, boolean allowPlaintext, @Nullable String noAuthReason) {
  private static final InetSocketAddress STANDARD_ADDRESS =
      new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 7829);

  /** An authority looks for a domain at this port. */
  private static final InetSocketAddress HTTPS_EVERYWHERE = new InetSocketAddress(443);

  /** Returns the settings in force, with an address, or refuses those that are unsafe. */
  Network applyTo(Network configured) throws ConfigException {
    Network network = configured.overriddenBy(flags);
    if (network.listen() == null) {
      network =
          network.overriddenBy(
              Network.at(
                  network.domain() == null ? STANDARD_ADDRESS : HTTPS_EVERYWHERE, false, null));
    }
    boolean loopback = requireNonNull(network.listen()).getAddress().isLoopbackAddress();
    if (noAuthReason != null
        && (!loopback || network.publicUrl() != null || !network.trustedProxies().isEmpty())) {
      throw new ConfigException(
          "--no-auth works only on a loopback address, with no public URL and no proxy");
    }
    if (!loopback && !network.tls() && !allowPlaintext) {
      throw new ConfigException(
          "This address can be reached from the network, where tokens would travel in the clear. Add --tls, or --allow-plaintext if the network is encrypted already");
    }
    return network;
  }
}
