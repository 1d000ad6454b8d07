package dev.stayline.boot;

import static dev.stayline.ground.config.OwnAddress.inUrl;
import static java.util.Objects.requireNonNull;

import dev.stayline.door.moq.MediaDoor;
import dev.stayline.door.tls.Certificates;
import dev.stayline.door.tls.SelfSigned;
import dev.stayline.feature.device.Links;
import dev.stayline.feature.expose.ActiveExposure;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Network;
import dev.stayline.ground.config.OwnAddress;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The gateway as the network sees it: its certificate, its URL, and links to it. */
final class PublicEndpoint implements Links {

  private static final Duration EXPIRY_WARNING = Duration.ofDays(14);

  final NetworkFlags serving;
  final Network network;
  final InetSocketAddress address;
  final @Nullable Certificates certificates;
  private final CompletableFuture<Integer> port = new CompletableFuture<>();

  /** The way in that `stayline expose` has set up. */
  volatile @Nullable ActiveExposure route;

  PublicEndpoint(NetworkFlags serving, Network configured, Home home)
      throws ConfigException, IOException {
    this.serving = serving;
    this.network = serving.applyTo(configured);
    this.address = requireNonNull(network.listen());
    Network.KeyFiles given = network.certificate();
    this.certificates =
        network.tls()
            ? new Certificates(
                given != null ? given : SelfSigned.keptAt(home.path(HomeEntry.CERTIFICATE)))
            : null;
  }

  /** Binds a TCP port, and returns its number. */
  interface Listener {
    int listen(InetSocketAddress address, @Nullable Certificates certificates) throws IOException;
  }

  /** Opens the port, and returns the URL at which it listens. */
  String open(Listener listener) throws IOException {
    try {
      port.complete(listener.listen(address, certificates));
    } catch (IOException e) {
      port.completeExceptionally(e);
      throw new IOException(
          "Cannot listen on %s:%d (%s). %s"
              .formatted(
                  inUrl(address.getHostString()),
                  address.getPort(),
                  e.getMessage(),
                  network.domain() != null && address.getPort() == 443
                      ? "A domain needs port 443. Let users bind it, with `sysctl net.ipv4.ip_unprivileged_port_start=443`, or forward it to the port of --listen HOST:PORT"
                      : "Choose another address with --listen HOST:PORT"),
          e);
    }
    return urlAt(address.getHostString());
  }

  void reloadCertificate() {
    if (certificates != null) {
      certificates.reload();
    }
  }

  @Override
  public Function<String, AccessLink> to(AccessLink.Purpose purpose, boolean sameMachine) {
    URI url = sameMachine ? ownUrl() : url();
    String pin = pinAt(url);
    return secret -> new AccessLink(url, purpose, secret, pin);
  }

  /** A proxy presents a certificate of its own. */
  @Nullable String pinAt(URI url) {
    ActiveExposure way = route;
    if (way != null && way.url().equals(url)) {
      return way.pin();
    }
    return certificates != null
            && network.domain() == null
            && (network.publicUrl() == null || network.trustedProxies().isEmpty())
            && url.getScheme().equals("https")
        ? certificates.pin()
        : null;
  }

  /** Says where a relay behind this endpoint is reached, and opens its UDP port. Blocks. */
  RelayAddress relayAddress(MediaDoor media, boolean builtIn, boolean quic) {
    URI url = url();
    return new RelayAddress(
        url + "/moq",
        builtIn,
        pinAt(url),
        quic ? media.openQuic(new InetSocketAddress(address.getAddress(), port.join())) : null);
  }

  /** Says where this host passes media on to another host's relay. */
  RelayAddress proxiedRelayAddress() {
    URI url = url();
    return new RelayAddress(url + "/moq", true, pinAt(url), null);
  }

  /** Returns where others reach the gateway. It waits until the gateway listens. */
  URI url() {
    ActiveExposure way = route;
    return way == null ? ownUrl() : way.url();
  }

  /** As {@link #url}, with no way in. */
  URI ownUrl() {
    return network.publicUrl() != null
        ? network.publicUrl()
        : URI.create(urlAt(reachableHost(address)));
  }

  /** When listening on every address, this is a guess, which {@code public_url} overrules. */
  static String reachableHost(InetSocketAddress address) {
    return address.getAddress().isAnyLocalAddress()
        ? OwnAddress.find().orElse("127.0.0.1")
        : address.getHostString();
  }

  private String urlAt(String host) {
    return (network.tls() ? "https://" : "http://") + inUrl(host) + ":" + port.join();
  }

  /** Says how exposed the gateway is. */
  Check check() {
    if (serving.noAuthReason() != null) {
      return Check.warning(
          "network",
          "Every program and user on this machine is an owner, because: " + serving.noAuthReason(),
          "Start without --no-auth");
    }
    boolean loopback = address.getAddress().isLoopbackAddress();
    if (certificates == null) {
      return loopback
          ? Check.ok(
              "network",
              route == null
                  ? "Listening on loopback only"
                  : "Listening on loopback, and on the way in")
          : Check.warning(
              "network",
              "This address is reachable from the network and has no TLS",
              "Add --tls, unless the network itself is encrypted");
    }
    if (network.domain() != null) {
      return Check.ok("network", "Listening with TLS for " + network.domain());
    }
    String problem = certificates.problem();
    if (problem != null) {
      return Check.warning(
          "network", problem, "Mend it; the last certificate is in service meanwhile");
    }
    String validity = "The TLS certificate is valid until " + certificates.expiry();
    return certificates.expiry().isBefore(Instant.now().plus(EXPIRY_WARNING))
        ? Check.warning("network", validity, "Renew it; the gateway takes the new files by itself")
        : Check.ok("network", validity);
  }
}
