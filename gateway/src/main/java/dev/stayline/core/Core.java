package dev.stayline.core;

import dev.stayline.core.access.AgentCredentials;
import dev.stayline.core.access.Devices;
import dev.stayline.core.access.Pairings;
import dev.stayline.core.access.TrustedKeys;
import dev.stayline.core.agent.AgentProbes;
import dev.stayline.core.agent.Roster;
import dev.stayline.core.catalogue.BlockingWork;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.OpenConnections;
import dev.stayline.core.feed.Feeds;
import dev.stayline.core.feed.History;
import dev.stayline.core.policy.Policy;
import dev.stayline.core.provider.BridgeAccess;
import dev.stayline.core.provider.ProviderWriter;
import dev.stayline.core.provider.Providers;
import dev.stayline.core.sandbox.Sandbox;
import dev.stayline.core.session.Sessions;
import dev.stayline.core.terminal.Terminals;
import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.process.Supervisor;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.proof.SigningKey;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * The parts of the gateway that a feature may use. Features are installed on one thread, before any
 * door opens.
 *
 * @param journal where everything is written
 * @param readers where the store is read, which blocks
 * @param secretSharing writes without waiting for other hosts, which may be waiting for this one
 * @param timer for short tasks that never block
 */
public record Core(
    Home home,
    Config config,
    Lifetime lifetime,
    Reporting reporting,
    Store store,
    Journal journal,
    Executor readers,
    BlockingWork work,
    ScheduledExecutorService timer,
    Time time,
    SigningKey key,
    TrustedKeys keys,
    OtherHosts hosts,
    Devices devices,
    Pairings pairings,
    Revocations revocations,
    Policy policy,
    Providers providers,
    ProviderWriter secretSharing,
    BridgeAccess bridgeAccess,
    Roster roster,
    Supervisor supervisor,
    Sandbox sandbox,
    AgentCredentials agentCredentials,
    History history,
    Feeds feeds,
    Sessions sessions,
    Terminals terminals,
    OpenConnections connections,
    Catalogue catalogue) {

  public Limits limits() {
    return config.limits();
  }

  /** Returns a new way to start agents that have no session. */
  public AgentProbes probes() {
    return new AgentProbes(roster, supervisor, sandbox::confineAlone);
  }

  /** Runs a short read of the store off the event loop. */
  public <T> CompletableFuture<T> read(Supplier<T> query) {
    return CompletableFuture.supplyAsync(query, readers);
  }

  /** Repeats a task that never blocks, until the gateway closes. */
  public void every(int seconds, Runnable task) {
    var _ = timer.scheduleWithFixedDelay(task, seconds, seconds, TimeUnit.SECONDS);
  }

  /** Catches up with what agents did while no gateway ran. Blocks. */
  public void resume() throws IOException {
    // First, so that the gateway's rules can answer what agents asked while it was away.
    await(policy.dropRevokedRules(readers), Duration.ofSeconds(10));
    sessions.reconcile();
    await(revocations.clear(), Duration.ofSeconds(1));
  }

  /** Reads devices, codes, rules, grants and providers from the store again. Blocks. */
  public void reloadFromStore() {
    devices.learn(store);
    pairings.learn(store);
    policy.learn();
    sandbox.grants().learn();
    providers.learn(store::setting);
    secretSharing.shareSecrets();
    await(revocations.clear(), Duration.ofSeconds(1));
  }

  /** Counts the spools instead if the store cannot be read. Blocks. */
  public int runningAgents() {
    try {
      return (int) store.activeSessions().stream().filter(row -> row.processId() != null).count();
    } catch (StoreException away) {
      return supervisor.running();
    }
  }

  /**
   * Waits so that callers see the result, but lets no slow or broken session hold the gateway up.
   */
  private static void await(CompletableFuture<None> work, Duration patience) {
    var _ =
        work.exceptionally(_ -> None.NONE)
            .completeOnTimeout(None.NONE, patience.toMillis(), TimeUnit.MILLISECONDS)
            .join();
  }
}
