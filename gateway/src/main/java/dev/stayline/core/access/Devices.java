package dev.stayline.core.access;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredDevice;
import dev.stayline.ground.store.StoredLoss;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AccessOperations.DeviceInfo;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.text.OneLine;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Knows every device: recognises its token, and ends it. Thread-safe, and nothing here blocks after
 * construction.
 */
public final class Devices {
  private static final Duration SEEN_PRECISION = Duration.ofMinutes(10);

  /** Time for a device that has revoked itself to be told that it worked. */
  private static final long REPLY_GRACE_MILLIS = 250;

  /** Is told when a device loses access. It must not block, and may be told of one twice. */
  public interface Listener {
    void ended(String deviceId, String why);
  }

  private final Journal journal;
  private final InstantSource clock;

  /** A change is made here and queued for the journal under one lock, so both see one order. */
  private final Map<String, StoredDevice> byId = new ConcurrentHashMap<>();

  private final Map<String, String> idByTokenHash = new ConcurrentHashMap<>();
  private final Set<String> yetToExpire = ConcurrentHashMap.newKeySet();
  private final List<Listener> listeners = new CopyOnWriteArrayList<>();
  private volatile Set<String> revoked = Set.of();
  private volatile String whySuspended = "";

  /**
   * Counts the changes made here, so that {@link #learn} can tell that what it read is older.
   * Guarded by this.
   */
  private long changes;

  public Devices(Store store, Journal journal, InstantSource clock) {
    this.journal = journal;
    this.clock = clock;
    learn(store);
    for (StoredDevice device : byId.values()) {
      String session = device.sessionId();
      if (session != null && !device.hasEndedAt(now()) && store.session(session).isEmpty()) {
        sessionDeleted(session);
      }
    }
  }

  /**
   * Takes in what the store has, and announces the devices that other hosts have revoked or
   * suspended. Blocks.
   */
  public void learn(Store store) {
    while (true) {
      long before;
      synchronized (this) {
        before = changes;
      }
      List<StoredDevice> all = store.devices();
      if (all.stream().anyMatch(StoredDevice::suspended)) {
        whySuspended = StoredLoss.in(store).map(loss -> loss.cause() + ". ").orElse("");
      }
      synchronized (this) {
        if (before == changes) {
          all.forEach(this::take);
          return;
        }
      }
    }
  }

  /** A revocation made on this host stays in force, though the store may not have it yet. */
  private void take(StoredDevice stored) {
    StoredDevice known = byId.get(stored.id());
    if (known != null
        && (known.equals(stored)
            || known.disowned()
            || (known.revokedAt() != null && stored.revokedAt() == null))) {
      return;
    }
    put(stored);
    if (stored.revokedAt() != null || stored.suspended()) {
      ended(stored.id(), stored.revokedAt() != null ? "revoked" : "suspended");
    }
  }

  public void onEnd(Listener listener) {
    listeners.add(listener);
  }

  private void ended(String deviceId, String why) {
    listeners.forEach(each -> each.ended(deviceId, why));
  }

  /** Stores a new device in one commit with {@code beside}, and only then lets it in. */
  CompletableFuture<None> add(StoredDevice device, List<Write> beside) {
    return journal
        .write(Write.together(new Write.AddDevice(device), new Write.Together(beside)))
        .thenApply(stored -> {
          synchronized (this) {
            if (!byId.containsKey(device.id())) {
              put(device);
            }
          }
          return stored;
        });
  }

  /** The caller holds the lock. */
  private void put(StoredDevice device) {
    changes++;
    byId.put(device.id(), device);
    idByTokenHash.put(device.tokenHash(), device.id());
    if (device.expiresAt() != null) {
      yetToExpire.add(device.id());
    }
    if (device.disowned() && !revoked.contains(device.id())) {
      revoked =
          Stream.concat(revoked.stream(), Stream.of(device.id()))
              .collect(Collectors.toUnmodifiableSet());
    }
  }

  /** Returns nothing for a token that is wrong or has ended, and refuses one that is suspended. */
  public Optional<Device> authenticate(String token) {
    String hash = Chain.hash(token);
    StoredDevice device = byId.get(idByTokenHash.getOrDefault(hash, ""));
    if (device == null
        || !device.tokenHash().equals(hash)
        || device.hasEndedAt(now())
        || TokenRenewal.isOutdated(device, token)) {
      return Optional.empty();
    }
    if (device.suspended()) {
      throw ErrorCode.SUSPENDED.because(
          "%sThis device is suspended, since it may have been revoked in what is gone. An owner lets it in again with `stayline devices reinstate %s`",
          whySuspended, device.id());
    }
    seen(device.id());
    return Optional.of(deviceOf(device));
  }

  private static Device deviceOf(StoredDevice stored) {
    return new Device(
        stored.id(), OneLine.of(stored.name()), stored.role(), stored.sessionId(), null, null);
  }

  private synchronized void seen(String id) {
    StoredDevice device = require(id);
    if (device.lastSeenAt() == null || device.lastSeenAt().plus(SEEN_PRECISION).isBefore(now())) {
      Instant at = now();
      put(device.seen(at));
      var _ = journal.write(new Write.SeeDevice(id, at));
    }
  }

  Optional<StoredDevice> find(String deviceId) {
    return Optional.ofNullable(byId.get(deviceId));
  }

  private StoredDevice require(String deviceId) {
    return find(deviceId)
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "There is no device '%s' with a token; `stayline devices` lists them",
                Excerpt.of(deviceId, 64)));
  }

  /**
   * Says whether it may act now. Those that are not stored, such as the local user and modules,
   * always may.
   */
  public boolean isActive(String deviceId) {
    StoredDevice device = byId.get(deviceId);
    return device == null || (!device.suspended() && !device.hasEndedAt(clock.instant()));
  }

  /** Returns a device for work that it has left to be done later, unless it may no longer act. */
  public Optional<Device> acting(String deviceId) {
    return Stream.of(Device.LOCAL, Device.ANONYMOUS)
        .filter(own -> own.id().equals(deviceId))
        .findFirst()
        .or(() -> find(deviceId).filter(_ -> isActive(deviceId)).map(stored -> deviceOf(stored)));
  }

  /** Says whether it will never act again. */
  public boolean hasEnded(String deviceId) {
    return find(deviceId).filter(device -> device.hasEndedAt(clock.instant())).isPresent();
  }

  /** Returns the devices that an owner has revoked, as a set that never changes. */
  public Set<String> revoked() {
    return revoked;
  }

  public boolean isObserver(String deviceId) {
    StoredDevice device = byId.get(deviceId);
    return device != null && device.role() == Role.OBSERVER;
  }

  public String nameOf(String deviceId) {
    StoredDevice device = byId.get(deviceId);
    return device == null ? Device.nameOfUnstored(deviceId) : OneLine.of(device.name());
  }

  /**
   * Returns what revoking a device ends: it and all that descend from it. The owner who revokes
   * vouches for their own device, which stays with its descendants.
   */
  public Set<String> withDescendants(String deviceId, Device by) {
    Map<String, List<StoredDevice>> byMaker =
        byId.values().stream().collect(Collectors.groupingBy(StoredDevice::createdBy));
    Set<String> found = new LinkedHashSet<>();
    Deque<StoredDevice> ahead = new ArrayDeque<>(List.of(require(deviceId)));
    while (!ahead.isEmpty()) {
      String id = ahead.removeFirst().id();
      found.add(id);
      byMaker.getOrDefault(id, List.of()).stream()
          .filter(made -> !made.id().equals(by.id()))
          .forEach(ahead::add);
    }
    return found;
  }

  /**
   * Takes effect before it is stored, so that it works even on a failing disk. It is safe to
   * repeat.
   */
  public synchronized CompletableFuture<None> revoke(String deviceId, Device by) {
    Instant at = now();
    List<StoredDevice> going = withDescendants(deviceId, by).stream().map(this::require).toList();
    List<Write> writes = new ArrayList<>(List.of(new Write.RevokeDevice(deviceId, at, by.id())));
    for (StoredDevice device : going) {
      put(device.revoked(at));
      if (device.id().equals(deviceId)) {
        writes.add(by.audit("device.revoked", deviceId, device.sessionId(), device.name()));
      } else if (!device.hasEndedAt(at)) {
        writes.add(
            by.audit(
                "device.revoked",
                device.id(),
                device.sessionId(),
                "%s, with %s".formatted(device.name(), nameOf(deviceId))));
      }
    }
    CompletableFuture<None> stored = journal.write(new Write.Together(writes));
    going.forEach(device -> announceEnd(device.id(), by, stored));
    return stored;
  }

  /** Ends the caller's token alone, as when a browser signs out. */
  public synchronized CompletableFuture<None> leave(Device caller) {
    StoredDevice device = require(caller.id());
    CompletableFuture<None> stored =
        journal.write(
            Write.together(
                end(device),
                caller.audit("device.revoked", device.id(), device.sessionId(), device.name())));
    announceEnd(device.id(), caller, stored);
    return stored;
  }

  private Write end(StoredDevice device) {
    Instant at = now();
    put(device.ended(at));
    return new Write.EndDevice(device.id(), at);
  }

  private void announceEnd(String deviceId, Device by, CompletableFuture<None> stored) {
    if (deviceId.equals(by.id())) {
      var _ =
          stored.whenCompleteAsync(
              (_, _) -> ended(deviceId, "revoked"),
              CompletableFuture.delayedExecutor(REPLY_GRACE_MILLIS, TimeUnit.MILLISECONDS));
    } else {
      ended(deviceId, "revoked");
    }
  }

  /** Does nothing to a device that is not suspended. */
  public CompletableFuture<None> reinstate(String deviceId, Device by) {
    StoredDevice device = require(deviceId);
    if (device.hasEndedAt(now())) {
      throw ErrorCode.INVALID_PARAMS.because(
          "The device %s has %s, which cannot be undone. `stayline pair` lets it in anew",
          deviceId, device.revokedAt() != null ? "been revoked" : "expired");
    }
    return !device.suspended()
        ? completedFuture(None.NONE)
        : changeOnceStored(
            deviceId,
            old -> old.withSuspended(false),
            Write.together(
                new Write.ReinstateDevice(deviceId),
                by.audit("device.reinstated", deviceId, device.sessionId(), device.name())));
  }

  /** For what lets a device in, and so must not take effect before it is stored. */
  CompletableFuture<None> changeOnceStored(
      String deviceId, UnaryOperator<StoredDevice> change, Write write) {
    return journal.write(
        write,
        () -> {
          synchronized (this) {
            put(change.apply(require(deviceId)));
          }
        });
  }

  /** Ends a session's share links, since its id may be used again. */
  public synchronized void sessionDeleted(String sessionId) {
    for (StoredDevice device : byId.values()) {
      if (sessionId.equals(device.sessionId()) && !device.hasEndedAt(now())) {
        var _ = journal.write(end(device));
        ended(device.id(), "revoked");
      }
    }
  }

  /**
   * Announces what has expired. It is polled, because a timer stands still while a laptop sleeps.
   */
  public void sweep() {
    for (String id : List.copyOf(yetToExpire)) {
      if (hasEnded(id) && yetToExpire.remove(id)) {
        ended(id, "expired");
      }
    }
  }

  /** Lists every device that there has been, oldest first. */
  public List<DeviceInfo> list(ToIntFunction<String> connections) {
    return byId.values().stream()
        .sorted(Comparator.comparing(StoredDevice::createdAt))
        .map(device ->
            new DeviceInfo(
                device.id(),
                OneLine.of(device.name()),
                device.kind(),
                device.role(),
                device.sessionId(),
                device.createdAt().toString(),
                device.createdBy(),
                text(device.expiresAt()),
                text(device.revokedAt()),
                text(device.lastSeenAt()),
                !device.hasEndedAt(now()),
                device.suspended() && !device.hasEndedAt(now()),
                connections.applyAsInt(device.id())))
        .toList();
  }

  private static @Nullable String text(@Nullable Instant instant) {
    return instant == null ? null : instant.toString();
  }

  Instant now() {
    return clock.instant().truncatedTo(ChronoUnit.MILLIS);
  }
}
