package dev.stayline.boot;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.door.Doors;
import dev.stayline.door.http.PortAccess;
import dev.stayline.door.http.Site;
import dev.stayline.door.tls.Certificates;
import dev.stayline.door.tls.SelfSigned;
import dev.stayline.feature.cluster.ClusterMember;
import dev.stayline.feature.cluster.HostSettings;
import dev.stayline.feature.expose.ActiveExposure;
import dev.stayline.feature.expose.Ports;
import dev.stayline.feature.expose.TlsIdentity;
import dev.stayline.feature.room.RoomSettings;
import dev.stayline.ground.config.Network;
import dev.stayline.ground.config.Subnet;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.protocol.HomeEntry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The ports at which devices reach the gateway: its own, and that of a way in. All know the same
 * tokens.
 */
record NetworkDoors(
    Core core, PublicEndpoint endpoint, Doors doors, PortAccess access, String cookie)
    implements Ports {
  static NetworkDoors of(Core core, PublicEndpoint endpoint, Doors doors, Readiness readiness) {
    String cookie = "stayline-" + core.key().publicKey().hex().substring(0, 8);
    if (core.store() instanceof SharedStore shared) {
      // A browser's cookie must be good at every host.
      cookie = shared.agreeOnText("cookie", cookie);
    }
    return new NetworkDoors(
        core,
        endpoint,
        doors,
        new PortAccess(token -> authenticate(core, token), readiness::require, false),
        cookie);
  }

  /**
   * A client discards a token that is rejected, so only a host that is up to date may reject one.
   */
  private static Optional<Device> authenticate(Core core, String token) {
    Optional<Device> device = core.devices().authenticate(token);
    if (device.isEmpty()) {
      core.hosts().requireFresh();
    }
    return device;
  }

  /** Opens the gateway's own port, and returns its URL. */
  String open() throws IOException {
    if (core.hosts() instanceof ClusterMember member) {
      HostPort.open(
          member, doors, endpoint, core.config().settings(HostSettings.class), core.home());
    }
    String noAuthReason = endpoint.serving.noAuthReason();
    if (noAuthReason != null) {
      core.journal().write(Device.LOCAL.audit("gateway.no-auth", null, null, noAuthReason)).join();
    }
    Site site = siteOf(endpoint.network, noAuthReason != null);
    String url = endpoint.open((at, tls) -> doors.listen(at, site, access, tls).port());
    core.every(2, () -> core.readers().execute(endpoint::reloadCertificate));
    return url;
  }

  private Site siteOf(Network network, boolean tokensOptional) {
    return new Site(
        network,
        tokensOptional,
        cookie,
        core.config().find(RoomSettings.class).map(RoomSettings::relayUrl).orElse(null));
  }

  @Override
  public Opener gatewayAt(URI url, boolean behindProxy) {
    List<Subnet> proxies =
        behindProxy ? List.of(new Subnet(InetAddress.ofLiteral("127.0.0.1"), 32)) : List.of();
    return (address, identity) ->
        doors.listen(
            address,
            siteOf(
                new Network(
                    null, identity != null, null, url, proxies, endpoint.network.allowedHosts()),
                false),
            access,
            (Certificates) identity);
  }

  @Override
  public Network settings() {
    return endpoint.network;
  }

  @Override
  public boolean admitsAnonymous() {
    return endpoint.serving.noAuthReason() != null;
  }

  @Override
  public @Nullable TlsIdentity ownIdentity() {
    return endpoint.certificates;
  }

  @Override
  public TlsIdentity newIdentity() throws IOException {
    return new Certificates(SelfSigned.keptAt(core.home().path(HomeEntry.CERTIFICATE)));
  }

  @Override
  public void advertise(@Nullable ActiveExposure route) {
    endpoint.route = route;
  }

  @Override
  public URI url() {
    return endpoint.url();
  }

  @Override
  public boolean isSelfSigned() {
    return endpoint.pinAt(url()) != null;
  }
}
