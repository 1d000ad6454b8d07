package dev.stayline.core;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.access.Device;
import dev.stayline.core.connection.Peer;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a feature needs of the hosts that share this one's store. The defaults are for a gateway
 * that has its store to itself.
 */
public interface OtherHosts {
  OtherHosts NONE = new OtherHosts() {};

  /** Is told which host keeps the rooms each time that the hosts are read. It may block. */
  interface RoomKeeperListener {
    void keptBy(@Nullable StoredHost keeper, boolean self);
  }

  default Optional<String> ownName() {
    return Optional.empty();
  }

  /** Starts a call at each other host, and returns the calls by the hosts' names. Blocks. */
  default <I extends Record, O extends Record> Map<String, CompletableFuture<O>> callEach(
      Device device, Operation<I, O> operation, I input) {
    return Map.of();
  }

  /** Calls each host that has served this connection, and ignores failures. */
  default <I extends Record> CompletableFuture<None> callWhereConnected(
      Peer peer, Operation<I, ?> operation, I input) {
    return completedFuture(None.NONE);
  }

  default void followRoomKeeper(RoomKeeperListener listener) {
    listener.keptBy(null, true);
  }

  /** Refuses while this host may have missed what another has written. */
  default void requireFresh() {}

  /** As {@link #requireFresh}, and also while this host is draining. */
  default void requireReady() {}

  static StaylineException noneExist() {
    return ErrorCode.NOT_FOUND.because(
        "This gateway has its store to itself, so there are no hosts. Set url under [store] to share one");
  }
}
