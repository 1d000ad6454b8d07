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

/** What a feature needs of the hosts that share this one's store. */
public interface OtherHosts {
  /** For a gateway that has its store to itself. */
  OtherHosts NONE =
      new OtherHosts() {
        @Override
        public Optional<String> ownName() {
          return Optional.empty();
        }

        @Override
        public <I extends Record, O extends Record> Map<String, CompletableFuture<O>> callEach(
            Device device, Operation<I, O> operation, I input) {
          return Map.of();
        }

        @Override
        public <I extends Record> CompletableFuture<None> callWhereConnected(
            Peer peer, Operation<I, ?> operation, I input) {
          return completedFuture(None.NONE);
        }

        @Override
        public void followRoomKeeper(RoomKeeperListener listener) {
          listener.keptBy(null, true);
        }

        @Override
        public void requireFresh() {}

        @Override
        public void requireReady() {}
      };

  /** Hears, again and again, which host keeps the rooms. It may block. */
  interface RoomKeeperListener {
    void keptBy(@Nullable StoredHost keeper, boolean self);
  }

  /** Returns nothing for a gateway that is no host. */
  Optional<String> ownName();

  /** Starts a call at each other host, and returns them by its name. Blocks. */
  <I extends Record, O extends Record> Map<String, CompletableFuture<O>> callEach(
      Device device, Operation<I, O> operation, I input);

  /** Calls each host that has served this connection, and ignores failures. */
  <I extends Record> CompletableFuture<None> callWhereConnected(
      Peer peer, Operation<I, ?> operation, I input);

  void followRoomKeeper(RoomKeeperListener listener);

  /** Refuses while this host may have missed what another has written. */
  void requireFresh();

  /** As {@link #requireFresh}, and also while this host is draining. */
  void requireReady();

  static StaylineException noneExist() {
    return ErrorCode.NOT_FOUND.because(
        "This gateway has its store to itself, so there are no hosts. Set url under [store] to share one");
  }
}
