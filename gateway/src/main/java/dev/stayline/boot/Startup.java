package dev.stayline.boot;

import dev.stayline.core.Core;
import dev.stayline.core.Lifetime;
import dev.stayline.door.Doors;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Release;
import java.io.IOException;
import java.nio.file.Path;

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
    PublicEndpoint endpoint = parts.endpoint();
    NetworkDoors network =
        endpoint == null ? null : NetworkDoors.of(core, endpoint, doors, readiness);
    new Features(parts, doors, network).install();
    if (!parts.options().roomsOnly()) {
      core.resume();
    }

    Path socket = parts.home().socket("gateway");
    String url = network == null ? "unix:" + socket : network.open();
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
}
