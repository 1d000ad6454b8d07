package dev.stayline.feature.cluster;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.OtherHosts;
import dev.stayline.core.access.Device;
import dev.stayline.core.connection.Peer;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.store.Change;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.protocol.proof.VerifyingKey;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A gateway's part in a system of several hosts. It is made before the core, which writes through
 * it.
 */
public final class ClusterMember implements OtherHosts, Hosts.Listener, AutoCloseable {
  private static final Logger LOG = System.getLogger(ClusterMember.class.getName());

  private record Joined(Core core, RemoteChanges remoteChanges) {}

  private final SharedStore store;
  private final Hosts hosts;
  private final HostCredentials credentials;
  private final Cluster cluster;
  private final List<RoomKeeperListener> keeperListeners = new CopyOnWriteArrayList<>();
  private @Nullable Joined joined;

  public ClusterMember(SharedStore store, Limits limits, Signer key, Executor readers) {
    this.store = store;
    hosts = new Hosts(store, Duration.ofMillis(limits.millis(Limit.HOST_LEASE)));
    credentials = new HostCredentials(hosts, key);
    cluster =
        new Cluster(
            hosts,
            new HostCalls(hosts, credentials, readers),
            new HostConnections(hosts, credentials));
  }

  public Cluster cluster() {
    return cluster;
  }

  public HostCredentials credentials() {
    return credentials;
  }

  /** Call it before any session runs. */
  public void connectTo(Core core) {
    joined =
        new Joined(core, new RemoteChanges(store, core.history(), core.feeds(), core.sessions()));
    core.feeds().runOnHost(hosts.self().name());
    core.connections().bindings.onRelease(cluster.connections()::release);
    core.reporting().addChecks(() -> Stream.of(check()));
    core.reporting()
        .addMetrics(readings -> {
          Map<String, Integer> reachable = new HashMap<>();
          hosts.known().stream()
              .filter(host -> !host.isRetired())
              .forEach(host -> reachable.put(host.name(), host.live() ? 1 : 0));
          readings.gauge(
              "host_reachable",
              "Whether a host held its lease when last seen from here",
              "host",
              reachable);
        });
  }

  /** Takes the lease. When this returns, the live hosts know where this one listens. */
  public void join(String url, String fingerprint) throws IOException {
    Core core = requireNonNull(joined).core();
    hosts.start(url, fingerprint, this);
    core.keys().learn(store.keys());
    // This commit makes the others read the hosts again.
    try {
      core.journal().write(new Write.Joined()).join();
    } catch (CompletionException e) {
      throw new IOException(requireNonNull(e.getCause()).getMessage(), e);
    }
    // They have answered it by sealing the providers' keys for this host.
    hosts.catchUp();
    LOG.log(
        Level.INFO,
        "This is the host {0}, and the others reach it at {1}",
        hosts.self().name(),
        hosts.self().url());
  }

  @Override
  public Optional<String> ownName() {
    return Optional.of(hosts.self().name());
  }

  @Override
  public <I extends Record, O extends Record> Map<String, CompletableFuture<O>> callEach(
      Device device, Operation<I, O> operation, I input) {
    Map<String, CompletableFuture<O>> calls = new LinkedHashMap<>();
    hosts.survey().stream()
        .filter(host -> !hosts.isSelf(host))
        .forEach(
            host -> calls.put(host.name(), cluster.calls().call(host, device, operation, input)));
    return calls;
  }

  @Override
  public <I extends Record> CompletableFuture<None> callWhereConnected(
      Peer peer, Operation<I, ?> operation, I input) {
    HostConnections connections = cluster.connections();
    return CompletableFuture.allOf(
            connections.hostsOf(peer).stream()
                .map(host ->
                    connections.call(host, peer, operation, input, new CompletableFuture<>()))
                .toArray(CompletableFuture[]::new))
        .handle((_, _) -> None.NONE);
  }

  @Override
  public void followRoomKeeper(RoomKeeperListener listener) {
    keeperListeners.add(listener);
  }

  @Override
  public void requireFresh() {
    hosts.requireFresh();
  }

  @Override
  public void requireReady() {
    hosts.requireFresh();
    if (hosts.self().draining()) {
      throw ErrorCode.HOST_DRAINING.because("This host is draining");
    }
  }

  /** Asks each live host whether it takes this one's calls. Blocks. */
  private Check check() {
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
    Joined all = requireNonNull(joined);
    if (changes.stream()
        .anyMatch(
            change -> change instanceof Change.CommonChanged || change instanceof Change.Missed)) {
      var _ = hosts.survey();
      all.core().relearn();
    }
    all.remoteChanges().take(changes);
  }

  @Override
  public void surveyed(List<StoredHost> before, List<StoredHost> now) {
    Joined all = requireNonNull(joined);
    if (hosts.isSettled()) {
      cluster.calls().review();
      cluster.connections().review();
    }
    all.core().keys().learn(now.stream().map(host -> new VerifyingKey(host.publicKey())).toList());
    Optional<StoredHost> keeper = now.stream().filter(StoredHost::keepsRooms).findFirst();
    keeperListeners.forEach(
        listener -> listener.keptBy(keeper.orElse(null), keeper.filter(hosts::isSelf).isPresent()));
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
    requireNonNull(joined).core().lifetime().stopRequested().complete(None.NONE);
  }

  @Override
  public void close() throws InterruptedException {
    cluster.connections().close();
    hosts.close();
  }
}
