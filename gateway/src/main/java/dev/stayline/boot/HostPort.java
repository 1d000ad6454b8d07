package dev.stayline.boot;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.door.Doors;
import dev.stayline.door.http.PortAccess;
import dev.stayline.door.http.Site;
import dev.stayline.door.tls.Certificates;
import dev.stayline.door.tls.SelfSigned;
import dev.stayline.feature.cluster.Cluster;
import dev.stayline.feature.cluster.ClusterMember;
import dev.stayline.feature.cluster.HostSettings;
import dev.stayline.ground.config.Network;
import dev.stayline.ground.config.OwnAddress;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;

/** The port at which the other hosts reach this one. */
final class HostPort {
  private HostPort() {}

  /** Opens it, and joins the others. */
  static void open(
      ClusterMember member, Doors doors, PublicEndpoint endpoint, HostSettings settings, Home home)
      throws IOException {
    Certificates certificates =
        new Certificates(SelfSigned.keptAt(home.path(HomeEntry.HOST_CERTIFICATE)));
    InetSocketAddress listen =
        requireNonNullElse(
            settings.listen(), new InetSocketAddress(endpoint.address.getAddress(), 0));
    String named = settings.address();
    Network network =
        Network.at(listen, true, named == null ? null : URI.create("https://" + named));
    Cluster cluster = member.cluster();
    Site site = new Site(network, false, "stayline-host", null);
    PortAccess access =
        new PortAccess(cluster.credentials()::authenticate, cluster.hosts()::requireCurrent, true);
    int port;
    try {
      port = doors.listen(listen, site, access, certificates).port();
    } catch (IOException e) {
      throw new IOException(
          "Cannot listen for other hosts on %s (%s). Set listen under [host]"
              .formatted(listen, e.getMessage()),
          e);
    }
    String address =
        named != null ? named : OwnAddress.inUrl(PublicEndpoint.reachableHost(listen)) + ":" + port;
    member.join("https://" + address, requireNonNull(certificates.pin()));
  }
}
