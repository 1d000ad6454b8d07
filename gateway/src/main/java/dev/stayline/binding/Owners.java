package dev.stayline.binding;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.operation.ProcessOperations.AsOwner;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Which connection, and which part of it, owns each raw process. Thread-safe. */
public final class Owners {
  /** A connection's label, or null for the connection itself. */
  public record Owner(Peer.Holder holder, @Nullable String label) {}

  private final Map<String, Owner> owners = new HashMap<>();

  /** Returns a process's owner, unless that has disconnected and so orphaned it. */
  public synchronized Optional<Owner> of(String processId) {
    return Optional.ofNullable(owners.get(processId)).filter(owner -> owner.holder().isConnected());
  }

  public synchronized void require(AsOwner request, Peer peer) {
    if (!new Owner(peer.holder(), request.owner()).equals(owners.get(request.processId()))) {
      throw ErrorCode.NOT_OWNED.because(
          "The process '%s' is not this owner's. If it is an orphan, process.adopt takes it",
          Content.excerpt(request.processId(), 128));
    }
  }

  /**
   * Takes an id that no open connection has, at once, so that writes may follow without waiting.
   *
   * @return what undoes this if the process turns out not to be this caller's to take
   */
  public synchronized Runnable take(AsOwner request, Peer peer) {
    String id = request.processId();
    if (of(id).isPresent()) {
      require(request, peer);
    }
    Owner taker = new Owner(peer.holder(), request.owner());
    Owner earlier = owners.put(id, taker);
    return () -> restore(id, taker, earlier);
  }

  private synchronized void restore(String processId, Owner taker, @Nullable Owner earlier) {
    if (owners.remove(processId, taker) && earlier != null) {
      owners.put(processId, earlier);
    }
  }

  /** The process has ended, and its id is free. */
  public synchronized void forget(String processId) {
    owners.remove(processId);
  }
}
