package dev.stayline.feature.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.stayline.core.Core;
import dev.stayline.core.OtherHosts;
import dev.stayline.core.Reporting;
import dev.stayline.core.access.Device;
import dev.stayline.core.connection.Peer;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoreChange;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.protocol.proof.VerifyingKey;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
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

  private final SharedStore store;
  private final Hosts hosts;

  private final Cluster cluster;
  private final List<RoomKeeperListener> keeperListeners = new CopyOnWriteArrayList<>();
  private @Nullable Core core;

  public ClusterMember(SharedStore store, Limits limits, Signer key, Executor readers) {
    this.store = store;
    hosts = new Hosts(store, Duration.ofMillis(limits.millis(Limit.HOST_LEASE)));
    HostCredentials credentials = new HostCredentials(hosts, key);
    cluster =
        new Cluster(
            hosts,
            credentials,
            new HostCalls(hosts, credentials, readers),
            new HostConnections(hosts, credentials));
  }

  public Cluster cluster() {
    return cluster;
  }

  /** Call it before any session runs. */
  public void connectTo(Core core) {
    this.core = core;
    core.feeds().runOnHost(hosts.self().name());
    core.connections().presence.onRelease(cluster.connections()::release);
    core.reporting().addChecks(() -> Stream.of(check()));
    core.reporting().addMetrics(this::measure);
  }

  private void measure(Reporting.Readings readings) {
    Map<String, Integer> reachable =
        hosts.known().stream()
            .filter(host -> !host.isRetired())
            .collect(toMap(StoredHost::name, host -> host.live() ? 1 : 0));
    readings.gauge(
        "host_reachable",
        "Whether a host held its lease when last seen from here",
        "host",
        reachable);
  }

  /** Takes the lease. When this returns, the live hosts know where this one listens. */
  public void join(String url, String fingerprint) throws IOException {
    Core core = requireNonNull(this.core);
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
    hosts.refresh().stream()
        .filter(host -> !hosts.isSelf(host))
        .forEach(
            host -> calls.put(host.name(), cluster.calls().call(host, device, operation, input)));
    return calls;
  }

  @Override
  public <I extends Record> CompletableFuture<None> callWhereConnected(
      Peer peer, Operation<I, ?> operation, I input) {
    HostConnections connections = cluster.connections();
    return Futures.allOf(
            connections.hostsOf(peer).stream()
                .map(host ->
                    connections.call(host, peer, operation, input, new CompletableFuture<>())))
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
    List<CompletableFuture<String>> pings =
        hosts.known().stream()
            .filter(host -> !hosts.isSelf(host) && !host.isRetired())
            .map(this::problemWith)
            .toList();
    List<String> problems =
        pings.stream().map(CompletableFuture::join).filter(problem -> !problem.isEmpty()).toList();
    String name = hosts.self().name();
    if (!problems.isEmpty()) {
      return Check.warning(
          "hosts",
          String.join("; ", problems),
          "Start that gateway, or give it a listen and an address under [host] that this machine can reach. If it is gone for good, drain it");
    }
    return hosts.self().draining()
        ? Check.warning(
            "hosts", "This host is draining", "`stayline hosts resume " + name + "` undoes that")
        : Check.ok(
            "hosts", "This is " + name + ", and it reaches every other host that is running");
  }

  /** The result is empty if the host answers. */
  private CompletableFuture<String> problemWith(StoredHost host) {
    String problem = host.name() + (host.live() ? " does not answer at " + host.url() : " is away");
    return cluster
        .calls()
        .call(host, Device.LOCAL, GatewayOperations.PING, None.NONE)
        .orTimeout(HostCalls.PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
        .handle((_, failure) -> failure == null ? "" : problem);
  }

  @Override
  public void changed(List<StoreChange> changes) {
    Core core = requireNonNull(this.core);
    if (changes.stream()
        .anyMatch(change ->
            change instanceof StoreChange.CachedStateChanged
                || change instanceof StoreChange.Missed)) {
      var _ = hosts.refresh();
      core.reloadFromStore();
    }
    new RemoteChanges(core).take(changes);
  }

  @Override
  public void refreshed(List<StoredHost> before, List<StoredHost> now) {
    Core core = requireNonNull(this.core);
    if (hosts.othersHadTimeToRenew()) {
      cluster.calls().reconcile();
      cluster.connections().reconcile();
    }
    core.keys().learn(now.stream().map(host -> new VerifyingKey(host.publicKey())).toList());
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
        new RemoteChanges(core).reachabilityChanged(host.name());
      }
    }
  }

  @Override
  public void superseded() {
    LOG.log(
        Level.ERROR,
        "This gateway stops. Either another has started with this home's host.json, and each host needs a home of its own, or the database has gone back to an earlier state, which the next start reports");
    requireNonNull(core).lifetime().stopRequested().complete(None.NONE);
  }

  @Override
  public void close() throws InterruptedException {
    cluster.connections().close();
    hosts.close();
  }
}
