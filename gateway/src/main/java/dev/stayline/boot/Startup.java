package dev.stayline.boot;

import dev.stayline.core.Core;
import dev.stayline.core.Lifetime;
import dev.stayline.core.access.Device;
import dev.stayline.door.Doors;
import dev.stayline.door.http.PortAccess;
import dev.stayline.door.http.Site;
import dev.stayline.feature.cluster.ClusterMember;
import dev.stayline.feature.cluster.HostSettings;
import dev.stayline.feature.room.RoomSettings;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Release;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Optional;

/** Brings an assembled gateway into service: its features, its sessions, and then its doors. */
final class Startup {
  private Startup() {}

  static void run(Assembly parts) throws IOException {
    Core core = parts.core();
    Lifetime life = core.lifetime();
    Readiness readiness = new Readiness(core, parts.writer());
    core.every(1, readiness::recover);
    core.reporting().addMetrics(readiness::measure);
    Doors doors =
        life.closeEarly(
            new Doors(
                core.catalogue(), core.roster(), core.limits(), core.readers(), life::isStopping));
    core.reporting().addChecks(() -> parts.exposure().stream());
    new Features(parts, doors).install();
    if (!parts.options().roomsOnly()) {
      core.resume();
    }

    Path socket = parts.home().socket("gateway");
    PublicEndpoint endpoint = parts.endpoint();
    String url =
        endpoint == null ? "unix:" + socket : openToNetwork(core, endpoint, doors, readiness);
    life.url().complete(url);
    doors.listen(socket);
    life.listening();
    parts.home().announce(new Home.Address(ProcessHandle.current().pid(), url, socket.toString()));
    parts
        .logs()
        .note(
            "Stayline %s is listening on %s, with %d agents running"
                .formatted(Release.VERSION, url, core.runningAgents()));
  }

  private static String openToNetwork(
      Core core, PublicEndpoint endpoint, Doors doors, Readiness readiness) throws IOException {
    String cookie = "stayline-" + core.key().publicKey().hex().substring(0, 8);
    if (core.store() instanceof SharedStore shared) {
      // A browser's cookie must be good at every host.
      cookie = shared.agreeOnText("cookie", cookie);
    }
    if (core.hosts() instanceof ClusterMember member) {
      HostPort.open(
          member, doors, endpoint, core.config().settings(HostSettings.class), core.home());
    }
    PortAccess access =
        new PortAccess(token -> authenticate(core, token), readiness::require, false);
    String noAuthReason = endpoint.serving.noAuthReason();
    if (noAuthReason != null) {
      core.journal().write(Device.LOCAL.audit("gateway.no-auth", null, null, noAuthReason)).join();
    }
    URI relayUrl = core.config().find(RoomSettings.class).map(RoomSettings::relayUrl).orElse(null);
    Site site = new Site(endpoint.network, noAuthReason != null, cookie, relayUrl);
    String url = endpoint.open((at, tls) -> doors.listen(at, site, access, tls).getPort());
    core.every(2, () -> core.readers().execute(endpoint::reloadCertificate));
    return url;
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
}
