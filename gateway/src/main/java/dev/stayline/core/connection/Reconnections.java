package dev.stayline.core.connection;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.ConnectionOperations.Hello;
import dev.stayline.protocol.operation.ConnectionOperations.Resume;
import dev.stayline.protocol.operation.ConnectionOperations.Welcome;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Lets a client that has reconnected take over from its earlier connection. Thread-safe. */
public final class Reconnections {
  /** How many connections are remembered. Past that, the one that closed first is forgotten. */
  private static final int REMEMBERED_CLOSED = 10_000;

  private record Identity(String deviceId, Peer.Holder holder, Resume proof, @Nullable Peer live) {}

  private final String bootId;
  private final LongSupplier capabilityGeneration;
  private final Map<String, Identity> open = new HashMap<>();
  private final SequencedMap<String, Identity> closed = new LinkedHashMap<>();

  public Reconnections(String bootId, LongSupplier capabilityGeneration) {
    this.bootId = bootId;
    this.capabilityGeneration = capabilityGeneration;
  }

  public synchronized Welcome greet(Peer peer, Hello hello) {
    if (hello.protocolVersion() < 1) {
      throw ErrorCode.INVALID_PARAMS.because(
          "This gateway speaks protocol versions 1 to %d", ConnectionOperations.PROTOCOL_VERSION);
    }
    if (open.containsKey(peer.id())) {
      throw ErrorCode.INVALID_REQUEST.because("This connection has said hello already");
    }
    long capabilities = capabilityGeneration.getAsLong();
    boolean resumed = hello.resume() != null && takeOver(peer, hello.resume());

    Welcome welcome =
        new Welcome(
            Math.min(hello.protocolVersion(), ConnectionOperations.PROTOCOL_VERSION),
            peer.id(),
            peer.generation(),
            bootId,
            capabilities,
            resumed,
            peer.device().id(),
            peer.device().role());
    open.put(peer.id(), new Identity(peer.device().id(), peer.holder(), welcome.resume(), peer));
    return welcome;
  }

  /** A proof works once, and only for the device that it was given to. */
  private boolean takeOver(Peer peer, Resume proof) {
    Map<String, Identity> where = open.containsKey(proof.connectionId()) ? open : closed;
    Identity earlier = where.get(proof.connectionId());
    if (earlier == null
        || !earlier.proof().equals(proof)
        || !earlier.deviceId().equals(peer.device().id())) {
      return false;
    }
    where.remove(proof.connectionId());
    if (earlier.live() != null) {
      earlier.live().fence();
    }
    peer.inherit(earlier.holder(), (int) proof.generation());
    return true;
  }

  public synchronized void disconnected(Peer peer) {
    peer.disconnected();
    Identity identity = open.remove(peer.id());
    if (identity != null) {
      closed.put(
          peer.id(), new Identity(identity.deviceId(), identity.holder(), identity.proof(), null));
    }
    if (closed.size() > REMEMBERED_CLOSED) {
      closed.pollFirstEntry();
    }
  }
}
