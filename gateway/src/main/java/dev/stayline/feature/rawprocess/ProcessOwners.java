package dev.stayline.feature.rawprocess;

import dev.stayline.core.connection.Peer;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.ProcessOperations.AsOwner;
import dev.stayline.protocol.text.Excerpt;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Which connection, and which part of it, owns each raw process. Thread-safe. */
public final class ProcessOwners {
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
          Excerpt.of(request.processId(), 128));
    }
  }

  /**
   * Takes an id that no open connection has, at once, so that writes may follow without waiting.
   *
   * @return to be told whether the process did turn out to be this caller's to take
   */
  public synchronized Consumer<Boolean> take(AsOwner request, Peer peer) {
    String id = request.processId();
    if (of(id).isPresent()) {
      require(request, peer);
    }
    Owner taker = new Owner(peer.holder(), request.owner());
    Owner earlier = owners.put(id, taker);
    return taken -> settle(id, taker, taken ? taker : earlier);
  }

  /** The end of the id's last process may have been reported meanwhile, and forgotten the taker. */
  private synchronized void settle(String processId, Owner taker, @Nullable Owner rightful) {
    owners.remove(processId, taker);
    if (rightful != null) {
      owners.putIfAbsent(processId, rightful);
    }
  }

  /** The process has ended, and its id is free. */
  public synchronized void forget(String processId) {
    owners.remove(processId);
  }
}
