package dev.stayline.ground.store;

import dev.stayline.protocol.proof.VerifyingKey;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A store that several hosts use at once. Each session belongs to one host, and any other's write
 * to it is a {@link StoreException.Conflict}.
 */
public interface SharedStore extends Store {
  String hostId();

  /** Returns the value of a setting, which is {@code proposal} if no host has given one before. */
  String agreeOnText(String setting, String proposal);

  /**
   * Holds the lease for so long from now. Returns false if a later start of this host has it, or if
   * the store has lost commits of this run.
   */
  boolean renew(Duration lease, String url, String fingerprint);

  /** Gives up the lease and the rooms at once. */
  void resign();

  /** Becomes the one host that may write rooms' records, unless another live host is. */
  void claimRooms();

  List<StoredHost> hosts();

  /** Returns every key that has signed in this store. */
  List<VerifyingKey> keys();

  /** Returns the id of a session's host. */
  Optional<String> hostOf(String sessionId);

  /**
   * Gives what other hosts have committed since the last call that succeeded, in each host's order,
   * and in several parts if it is much.
   */
  void readChanges(Consumer<List<StoreChange>> reader);

  /** Wakes the other hosts. It is only a hint, since they also poll. */
  void notifyHosts();

  /**
   * Waits, for at most so long, until another host calls {@link #notifyHosts}. One thread may do
   * this.
   */
  void awaitNotification(Duration patience);
}
