package dev.stayline.boot;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.access.Device;
import dev.stayline.core.access.TrustedKeys;
import dev.stayline.door.Doors;
import dev.stayline.door.http.PortAccess;
import dev.stayline.door.http.Site;
import dev.stayline.door.tls.Certificates;
import dev.stayline.door.tls.SelfSigned;
import dev.stayline.feature.cluster.Cluster;
import dev.stayline.feature.cluster.HostCalls;
import dev.stayline.feature.cluster.HostConnections;
import dev.stayline.feature.cluster.HostCredentials;
import dev.stayline.feature.cluster.Hosts;
import dev.stayline.feature.cluster.RemoteChanges;
import dev.stayline.feature.notify.Vapid;
import dev.stayline.ground.config.HostSettings;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.config.Network;
import dev.stayline.ground.store.Change;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.protocol.proof.VerifyingKey;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Assembles a gateway's part in a system of several hosts. */
final class HostServices implements Hosts.Listener, AutoCloseable {
  private static final Logger LOG = System.getLogger(HostServices.class.getName());

  /**
   * What must hear of the other hosts.
   *
   * @param common reads devices, codes and settings again
   * @param stop asks the gateway's owner to close it
   */
  record Hearers(
      RemoteChanges remoteChanges,
      Runnable common,
      RoomServices rooms,
      TrustedKeys keys,
      Runnable stop) {}

  private final SharedStore store;
  private final Hosts hosts;
  private final HostCredentials credentials;
  private final Cluster cluster;
  private @Nullable Hearers hearers;

  HostServices(SharedStore store, Limits limits, Signer key, Executor readers) {
    this.store = store;
    hosts = new Hosts(store, Duration.ofMillis(limits.millis(Limit.HOST_LEASE)));
    credentials = new HostCredentials(hosts, key);
    cluster =
        new Cluster(
            hosts,
            new HostCalls(hosts, credentials, readers),
            new HostConnections(hosts, credentials));
  }

  Cluster cluster() {
    return cluster;
  }

  /** A browser's cookie must be good at every host. */
  String agreeOnCookie(String proposal) {
    return Json.MAPPER.readValue(
        store.agree("cookie", Json.MAPPER.writeValueAsString(proposal)), String.class);
  }

  /** So must its push subscription, which is tied to one key. */
  void agreeOn(Vapid vapid) throws IOException {
    vapid.adopt(
        Json.MAPPER.readValue(
            store.agree("push.key", Json.MAPPER.writeValueAsString(vapid.pem())), String.class));
  }

  /**
   * Opens the port for the other hosts and takes the lease. When this returns, the live ones know
   * this host.
   */
  void join(
      Doors doors,
      PublicEndpoint endpoint,
      HostSettings settings,
      Home home,
      Journal journal,
      Hearers given)
      throws IOException {
    hearers = given;
    Certificates certificates =
        new Certificates(SelfSigned.keptAt(home.folder().resolve("host.pem")));
    InetSocketAddress listen =
        requireNonNullElse(settings.listen(), new InetSocketAddress(endpoint.boundAddress(), 0));
    String named = settings.address();
    Network network =
        new Network(
            listen,
            true,
            null,
            named == null ? null : URI.create("https://" + named),
            List.of(),
            List.of());
    int port;
    try {
      port =
          doors
              .listen(
                  listen,
                  new Site(network, false, "stayline-host", null),
                  new PortAccess(credentials::authenticate, hosts::requireCurrent, true),
                  certificates)
              .getPort();
    } catch (IOException e) {
      throw new IOException(
          "Cannot listen for other hosts on %s (%s). Set listen under [host]"
              .formatted(listen, e.getMessage()),
          e);
    }
    hosts.start(
        "https://"
            + (named != null
                ? named
                : PublicEndpoint.inUrl(PublicEndpoint.reachableHost(listen)) + ":" + port),
        requireNonNull(certificates.pin()),
        this);
    given.keys().learn(store.keys());
    // This commit makes the others read the hosts again.
    try {
      journal.write(new Write.Joined()).join();
    } catch (CompletionException e) {
      throw new IOException(requireNonNull(e.getCause()).getMessage(), e);
    }
    LOG.log(
        Level.INFO,
        "This is the host {0}, and the others reach it at {1}",
        hosts.self().name(),
        hosts.self().url());
  }

  /** Asks each live host whether it takes this one's calls. Blocks. */
  Check check() {
    List<String> problems =
        hosts.known().stream()
            .filter(host -> !hosts.isSelf(host) && !host.isRetired())
            .map(host ->
                cluster
                    .calls()
                    .call(host, Device.LOCAL, GatewayOperations.PING, None.NONE)
                    .orTimeout(HostCalls.PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                    .handle((_, failure) ->
                        Optional.ofNullable(failure)
                            .map(_ ->
                                host.name()
                                    + (host.live()
                                        ? " does not answer at " + host.url()
                                        : " is away"))))
            .toList()
            .stream()
            .map(CompletableFuture::join)
            .flatMap(Optional::stream)
            .toList();
    if (problems.isEmpty() && hosts.self().draining()) {
      return new Check(
          "hosts",
          Health.WARNING,
          "This host is draining",
          "`stayline hosts resume " + hosts.self().name() + "` undoes that");
    }
    return problems.isEmpty()
        ? new Check(
            "hosts",
            Health.OK,
            "This is %s, and it reaches every other host that is running"
                .formatted(hosts.self().name()),
            null)
        : new Check(
            "hosts",
            Health.WARNING,
            String.join("; ", problems),
            "Start that gateway, or give it a listen and an address under [host] that this machine can reach. If it is gone for good, drain it");
  }

  @Override
  public void changed(List<Change> changes) {
    Hearers all = requireNonNull(hearers);
    if (changes.stream()
        .anyMatch(
            change -> change instanceof Change.CommonChanged || change instanceof Change.Missed)) {
      var _ = hosts.survey();
      all.common().run();
    }
    all.remoteChanges().take(changes);
  }

  @Override
  public void surveyed(List<StoredHost> before, List<StoredHost> now) {
    Hearers all = requireNonNull(hearers);
    if (hosts.isSettled()) {
      cluster.calls().review();
      cluster.connections().review();
    }
    all.keys().learn(now.stream().map(host -> new VerifyingKey(host.publicKey())).toList());
    Optional<StoredHost> keeper = now.stream().filter(StoredHost::keepsRooms).findFirst();
    all.rooms().keptBy(keeper.orElse(null), keeper.filter(hosts::isSelf).isPresent());
    for (StoredHost host : now) {
      if (!hosts.isSelf(host)
          && before.stream()
              .anyMatch(
                  earlier -> earlier.id().equals(host.id()) && earlier.live() != host.live())) {
        LOG.log(
            host.live() ? Level.INFO : Level.WARNING,
            "The host {0} is {1}",
            host.name(),
            host.live() ? "reachable" : "unreachable");
        all.remoteChanges().reachabilityChanged(host.name());
      }
    }
  }

  @Override
  public void superseded() {
    LOG.log(
        Level.ERROR,
        "This gateway stops. Either another has started with this home's host.json, and each host needs a home of its own, or the database has gone back to an earlier state, which the next start reports");
    requireNonNull(hearers).stop().run();
  }

  @Override
  public void close() throws InterruptedException {
    cluster.connections().close();
    hosts.close();
  }
}
