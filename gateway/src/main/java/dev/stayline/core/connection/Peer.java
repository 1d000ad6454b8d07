package dev.stayline.core.connection;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.access.Device;
import dev.stayline.core.feed.Feeds;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.None;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One connection, on whichever door. */
public final class Peer {
  /** What passes from a connection to the one that takes over from it. Compared by identity. */
  public static final class Holder {
    private volatile Peer current;

    private Holder(Peer first) {
      current = first;
    }

    public boolean isConnected() {
      return !current.closed.isDone();
    }
  }

  private final String id;
  private final Device device;
  private final String door;
  private final Remote remote;
  private volatile Holder holder;
  private final CompletableFuture<None> closed = new CompletableFuture<>();
  private volatile int generation = 1;
  private volatile boolean fenced;

  /** Belongs to the connection's thread. */
  private final SequencedMap<String, Runnable> unsent = new LinkedHashMap<>();

  public Peer(Device device, String door, Remote remote) {
    this.device = device;
    // One that stands in for a connection at another host goes by that one's names.
    Optional<Device.Via> via = Optional.ofNullable(device.via());
    this.id = via.map(Device.Via::connectionId).orElseGet(Ids::next);
    this.door = via.map(Device.Via::door).orElse(door);
    this.remote = remote;
    this.holder = new Holder(this);
  }

  public String id() {
    return id;
  }

  public Device device() {
    return device;
  }

  public String door() {
    return door;
  }

  public Remote remote() {
    return remote;
  }

  public Holder holder() {
    return holder;
  }

  public int generation() {
    return generation;
  }

  /** Says whether another connection has taken over, after which this one may do nothing. */
  public boolean isFenced() {
    return fenced;
  }

  void inherit(Holder earlier, int earlierGeneration) {
    holder = earlier;
    earlier.current = this;
    generation = earlierGeneration + 1;
  }

  void disconnected() {
    closed.complete(None.NONE);
  }

  /**
   * Runs a short task when this connection has closed, whether or not another takes over from it.
   */
  public void whenClosed(Runnable task) {
    var _ = closed.thenRun(task);
  }

  void fence() {
    fenced = true;
    run(() -> remote.expel("taken-over"));
  }

  /** Runs a task on this connection's thread, after those given before it. */
  public void run(Runnable task) {
    Feeds.runOn(remote, task);
  }

  /** Sends a message when there is credit. Until then, only the latest under each key is kept. */
  public void tell(String key, Supplier<byte[]> message) {
    whenWritable(key, () -> remote.send(message.get()));
  }

  void whenWritable(String key, Runnable send) {
    run(() -> {
      unsent.put(key, send);
      resume();
    });
  }

  public void resume() {
    while (!unsent.isEmpty() && remote.hasCredit()) {
      requireNonNull(unsent.pollFirstEntry()).getValue().run();
    }
  }
}
