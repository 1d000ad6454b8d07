package dev.stayline.core.connection;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.capacity.Time;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.ConnectionOperations.Lease;
import dev.stayline.protocol.operation.ConnectionOperations.Participant;
import dev.stayline.protocol.operation.ConnectionOperations.Presence;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.rpc.RpcMessage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Which connections are in each session, and who has sole control of it. Thread-safe. */
public final class SessionPresence {
  private record Held(Peer.Holder holder, Lease lease, Future<?> expiry) {}

  private final Time time;
  private final List<BiConsumer<String, Peer>> leaveListeners = new ArrayList<>();
  private final List<BiConsumer<String, Peer>> releaseListeners = new ArrayList<>();
  private final Map<String, Map<Peer, AttachMode>> attached = new HashMap<>();
  private final Map<String, Set<Peer>> following = new HashMap<>();
  private final Map<String, Held> leases = new HashMap<>();

  /** Counted for each session, so that the number tells a share link nothing of the others. */
  private final Map<String, Long> lastLeaseGeneration = new HashMap<>();

  public SessionPresence(Time time) {
    this.time = time;
  }

  /**
   * Tells a listener, which must not block, when a connection leaves a session or only observes it
   * from now on.
   */
  public synchronized void onLeave(BiConsumer<String, Peer> listener) {
    leaveListeners.add(listener);
  }

  /** As {@link #onLeave}, for leaving alone. */
  public synchronized void onRelease(BiConsumer<String, Peer> listener) {
    releaseListeners.add(listener);
  }

  public synchronized void bind(String sessionId, Peer peer, AttachMode mode) {
    if (mode != AttachMode.DRIVE) {
      leaveListeners.forEach(listener -> listener.accept(sessionId, peer));
    }
    attached.computeIfAbsent(sessionId, _ -> new LinkedHashMap<>()).put(peer, mode);
    changed(sessionId);
  }

  /** A lease is not released with its binding: it is there for a client that reconnects. */
  public synchronized void release(String sessionId, Peer peer) {
    leaveListeners.forEach(listener -> listener.accept(sessionId, peer));
    releaseListeners.forEach(listener -> listener.accept(sessionId, peer));
    following.computeIfPresent(
        sessionId, (_, peers) -> peers.remove(peer) && peers.isEmpty() ? null : peers);
    Map<Peer, AttachMode> peers = attached.get(sessionId);
    if (peers != null && peers.remove(peer) != null) {
      if (peers.isEmpty()) {
        attached.remove(sessionId);
      }
      changed(sessionId);
    }
  }

  public synchronized boolean isLastDriver(String sessionId, Peer peer) {
    return in(sessionId).entrySet().stream()
        .filter(entry -> entry.getValue() == AttachMode.DRIVE)
        .map(Map.Entry::getKey)
        .toList()
        .equals(List.of(peer));
  }

  /** Finds another connection in a session that {@code asking} is in too. */
  public synchronized Peer companion(String sessionId, Peer asking, String connectionId) {
    requireAttached(sessionId, asking);
    return in(sessionId).keySet().stream()
        .filter(peer -> peer.id().equals(connectionId) && peer.door().equals("rpc"))
        .findFirst()
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "No such connection is attached to that session on this gateway's /rpc; session.presence lists them"));
  }

  public synchronized Presence presence(String sessionId) {
    Held held = leases.get(sessionId);
    return new Presence(
        sessionId,
        in(sessionId).entrySet().stream()
            .map(entry -> {
              Peer peer = entry.getKey();
              return new Participant(
                  peer.id(),
                  peer.device().id(),
                  peer.device().name(),
                  peer.door(),
                  entry.getValue());
            })
            .toList(),
        held == null ? null : held.lease());
  }

  public synchronized void follow(String sessionId, Peer peer) {
    requireAttached(sessionId, peer);
    following.computeIfAbsent(sessionId, _ -> new HashSet<>()).add(peer);
  }

  public synchronized Lease claim(String sessionId, Peer peer, int seconds, boolean force) {
    requireAttached(sessionId, peer);
    if (force) {
      peer.device().require(Role.OWNER, "Taking control by force");
    } else {
      requireControl(sessionId, peer);
    }
    Held earlier = leases.get(sessionId);
    boolean renewal = earlier != null && earlier.holder().equals(peer.holder());
    long millis = TimeUnit.SECONDS.toMillis(seconds);
    Lease lease =
        new Lease(
            peer.device().id(),
            renewal
                ? requireNonNull(earlier).lease().generation()
                : lastLeaseGeneration.merge(sessionId, 1L, Long::sum),
            Instant.ofEpochMilli(time.wallMillis() + millis).toString());
    endLease(sessionId);
    leases.put(
        sessionId,
        new Held(peer.holder(), lease, time.schedule(() -> expire(sessionId, lease), millis)));
    changed(sessionId);
    return lease;
  }

  /** Refuses a write while somebody else has sole control. A caller over HTTP has no peer. */
  public synchronized void requireControl(String sessionId, @Nullable Peer peer) {
    Held held = leases.get(sessionId);
    if (held != null && (peer == null || !held.holder().equals(peer.holder()))) {
      throw ErrorCode.NOT_OWNED.because(
          "Another connection, of the device %s, has sole control until %s",
          held.lease().deviceId(), held.lease().expiresAt());
    }
  }

  public synchronized void relinquish(String sessionId, Peer peer) {
    requireControl(sessionId, peer);
    endLease(sessionId);
  }

  public synchronized void sessionEnded(String sessionId) {
    endLease(sessionId);
    lastLeaseGeneration.remove(sessionId);
  }

  public synchronized void deviceEnded(String deviceId) {
    Map.copyOf(leases)
        .forEach((sessionId, held) -> {
          if (held.lease().deviceId().equals(deviceId)) {
            endLease(sessionId);
          }
        });
  }

  private void endLease(String sessionId) {
    Held held = leases.remove(sessionId);
    if (held != null) {
      held.expiry().cancel(false);
      changed(sessionId);
    }
  }

  private synchronized void expire(String sessionId, Lease lease) {
    Held held = leases.get(sessionId);
    if (held != null && held.lease().equals(lease)) {
      endLease(sessionId);
    }
  }

  private void requireAttached(String sessionId, Peer peer) {
    if (!in(sessionId).containsKey(peer)) {
      throw ErrorCode.NOT_ATTACHED.because(
          "This connection is not attached to that session. Call session.attach first");
    }
  }

  private Map<Peer, AttachMode> in(String sessionId) {
    return attached.getOrDefault(sessionId, Map.of());
  }

  private void changed(String sessionId) {
    for (Peer peer : following.getOrDefault(sessionId, Set.of())) {
      peer.tell(
          sessionId,
          () ->
              RpcMessage.notification(ConnectionOperations.PRESENCE_CHANGED, presence(sessionId)));
    }
  }
}
