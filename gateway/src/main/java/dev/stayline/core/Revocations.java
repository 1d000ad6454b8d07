package dev.stayline.core;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toSet;

import dev.stayline.core.access.Device;
import dev.stayline.core.access.Devices;
import dev.stayline.core.access.Pairings;
import dev.stayline.core.policy.Policy;
import dev.stayline.core.session.Sessions;
import dev.stayline.core.session.turn.DeviceWork;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.operation.AccessOperations.DeviceInfo;
import dev.stayline.protocol.operation.AccessOperations.DeviceRule;
import dev.stayline.protocol.operation.AccessOperations.Revocation;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import dev.stayline.protocol.operation.AccessOperations.RevokedPrompt;
import dev.stayline.protocol.operation.None;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Revokes a device with all that it has left behind. One commit marks the devices. Their prompts
 * and rules are void from then on, and each host removes those of its own sessions when it hears of
 * that commit, and at every start.
 */
public final class Revocations {
  private static final Logger LOG = System.getLogger(Revocations.class.getName());

  private final Devices devices;
  private final Pairings pairings;
  private final Policy policy;
  private final Sessions sessions;
  private final Store store;
  private final Executor readers;

  /** The revoked devices whose prompts and rules are gone from this host. */
  private final Set<String> cleared = ConcurrentHashMap.newKeySet();

  /** Whether {@link #clear} has failed, and must be tried again. */
  private final AtomicBoolean failed = new AtomicBoolean();

  public Revocations(
      Devices devices,
      Pairings pairings,
      Policy policy,
      Sessions sessions,
      Store store,
      Executor readers) {
    this.devices = devices;
    this.pairings = pairings;
    this.policy = policy;
    this.sessions = sessions;
    this.store = store;
    this.readers = readers;
  }

  public CompletableFuture<Revocation> revoke(
      RevokeDevice request, Device by, ToIntFunction<String> connections) {
    String id = request.deviceId();
    Set<String> going = devices.withDescendants(id, by);
    List<DeviceInfo> others =
        devices.list(connections).stream()
            .filter(device ->
                device.active()
                    && going.contains(device.deviceId())
                    && !device.deviceId().equals(id))
            .toList();
    CompletableFuture<Revocation> listed =
        CompletableFuture.supplyAsync(() -> list(going, others), readers);
    if (Boolean.TRUE.equals(request.dryRun())) {
      return listed;
    }
    // The device is revoked even if the store cannot be read for the list.
    return listed
        .handle((_, _) -> None.NONE)
        .thenCompose(_ -> devices.revoke(id, by))
        .thenComposeAsync(
            _ -> {
              devices.learn(store);
              // The revocation stands, and what cannot be removed now is tried again.
              return clear().exceptionally(_ -> None.NONE);
            },
            readers)
        .thenCompose(_ -> listed);
  }

  private Revocation list(Set<String> going, List<DeviceInfo> others) {
    DeviceWork work = new DeviceWork(store, going);
    Map<Boolean, List<DeviceRule>> allowing =
        Stream.concat(
                policy.addedBy(going).stream().map(rule -> new DeviceRule(null, rule)),
                work.rules().stream())
            .collect(Collectors.partitioningBy(each -> each.rule().action() == Rule.Action.ALLOW));
    return new Revocation(
        others,
        pairings.countMadeBy(going),
        work.prompts(),
        requireNonNull(allowing.get(true)),
        requireNonNull(allowing.get(false)));
  }

  /**
   * Removes what revoked devices still have in the gateway's rules and in this host's sessions. It
   * does not block.
   */
  public CompletableFuture<None> clear() {
    Set<String> revoked = devices.revoked();
    Set<String> fresh = revoked.stream().filter(id -> !cleared.contains(id)).collect(toSet());
    if (fresh.isEmpty()) {
      return completedFuture(None.NONE);
    }
    return CompletableFuture.allOf(
            policy.dropRevokedRules(readers),
            completedFuture(new DeviceWork(store, fresh))
                .thenComposeAsync(this::clearSessions, readers))
        .thenApply(_ -> {
          cleared.addAll(fresh);
          return None.NONE;
        })
        .whenComplete((_, failure) -> {
          if (failure != null) {
            LOG.log(Level.DEBUG, "What revoked devices have left is removed later", failure);
            failed.set(true);
          }
        });
  }

  private CompletableFuture<Void> clearSessions(DeviceWork work) {
    return Futures.allOf(
        Stream.concat(
                work.prompts().stream().map(RevokedPrompt::sessionId),
                work.rules().stream()
                    .filter(each -> each.rule().action() == Rule.Action.ALLOW)
                    .map(each -> requireNonNull(each.sessionId())))
            .distinct()
            .filter(id -> store.session(id).filter(session -> !session.isElsewhere()).isPresent())
            .map(sessions::dropRevokedWork));
  }

  /** Repeats a {@link #clear} that failed. Call it periodically. */
  public void retry() {
    if (failed.getAndSet(false)) {
      var _ = clear();
    }
  }
}
