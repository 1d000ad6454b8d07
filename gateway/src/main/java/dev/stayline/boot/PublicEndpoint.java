package dev.stayline.boot;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.door.Doors;
import dev.stayline.door.moq.MediaDoor;
import dev.stayline.door.tls.Certificates;
import dev.stayline.door.tls.SelfSigned;
import dev.stayline.feature.device.Links;
import dev.stayline.feature.preview.Preview;
import dev.stayline.feature.preview.Previews;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Network;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The gateway as the network sees it: its certificate, its URL, and links to it. */
final class PublicEndpoint implements Links {

  private static final Duration EXPIRY_WARNING = Duration.ofDays(14);

  final NetworkFlags serving;
  final Network network;
  final InetSocketAddress address;
  private final @Nullable Certificates certificates;
  private final CompletableFuture<Integer> port = new CompletableFuture<>();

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
          "Cannot listen on %s:%d (%s). Choose another address with --listen HOST:PORT"
              .formatted(inUrl(address.getHostString()), address.getPort(), e.getMessage()),
          e);
    }
    return urlAt(address.getHostString());
  }

  /** Blocks. */
  Previews.Entrance entranceAt(Doors doors) {
    return new Previews.Entrance() {
      @Override
      public Previews.Door open(Preview preview) throws IOException {
        return doors.listen(address.getAddress(), preview, certificates);
      }

      @Override
      public String originOf(int doorPort, @Nullable String host) {
        URI own = url();
        if (own.getScheme().equals("https") && certificates == null) {
          throw ErrorCode.NOT_AVAILABLE.because(
              "This gateway is behind a proxy, which must pass previews on as well. Set url under [previews], or use `stayline forward`");
        }
        return (network.tls() ? "https://" : "http://")
            + requireNonNullElse(host, own.getHost())
            + ":"
            + doorPort;
      }
    };
  }

  void reloadCertificate() {
    if (certificates != null) {
      certificates.reload();
    }
  }

  @Override
  public Function<String, AccessLink> to(AccessLink.Purpose purpose) {

    URI url = url();
    String pin = pinAt(url);
    return secret -> new AccessLink(url, purpose, secret, pin);
  }

  /** A proxy presents a certificate of its own. */
  private @Nullable String pinAt(URI url) {
    return certificates != null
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
    return network.publicUrl() != null
        ? network.publicUrl()
        : URI.create(urlAt(reachableHost(address)));
  }

  /** When listening on every address, this is a guess, which {@code public_url} overrules. */
  static String reachableHost(InetSocketAddress address) {
    if (!address.getAddress().isAnyLocalAddress()) {
      return address.getHostString();
    }
    try {
      for (NetworkInterface each :
          NetworkInterface.networkInterfaces()
              .sorted(Comparator.comparingInt(NetworkInterface::getIndex))
              .toList()) {
        Optional<InetAddress> found =
            each.inetAddresses()
                .filter(ip ->
                    ip instanceof Inet4Address
                        && !ip.isLoopbackAddress()
                        && !ip.isLinkLocalAddress())
                .findFirst();
        if (found.isPresent() && each.isUp()) {
          return found.get().getHostAddress();
        }
      }
    } catch (SocketException e) {
      throw ErrorCode.INTERNAL.because(
          "This machine's addresses cannot be listed (%s). Set public_url under [network]",
          e.getMessage());
    }
    return "127.0.0.1";
  }

  private String urlAt(String host) {
    return (network.tls() ? "https://" : "http://") + inUrl(host) + ":" + port.join();
  }

  static String inUrl(String host) {
    return host.contains(":") ? "[" + host + "]" : host;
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
          ? Check.ok("network", "Listening on loopback only")
          : Check.warning(
              "network",
              "This address is reachable from the network and has no TLS",
              "Add --tls, unless the network itself is encrypted");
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
