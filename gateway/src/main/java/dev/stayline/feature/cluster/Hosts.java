package dev.stayline.feature.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoreChange;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.text.Excerpt;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * This host's membership: it holds the lease, knows the others, and hears what they commit.
 * Thread-safe.
 *
 * <p>It has three threads, which all wait on the database: one renews the lease, one reads the
 * others' changes, and one notifies them of this host's.
 */
public final class Hosts implements AutoCloseable {
  private static final Logger LOG = System.getLogger(Hosts.class.getName());
  private static final int RENEWALS_PER_LEASE = 5;
  private static final Duration LOOK_EVERY = Duration.ofMillis(500);
  private static final Duration FRESH_FOR = Duration.ofSeconds(2);

  /** Each method is called on one thread at a time, and may block. */
  public interface Listener {
    /** If this throws, it is given the same changes again. */
    void changed(List<StoreChange> changes);

    /** The hosts have been read again, as they are every few seconds. */
    void refreshed(List<StoredHost> before, List<StoredHost> now);

    /** Another gateway has started with this host's identity. */
    void superseded();
  }

  private record Running(String url, String fingerprint, Listener listener) {}

  private final SharedStore store;
  private final Duration lease;
  private final Semaphore notifyWanted = new Semaphore(0);
  private final CountDownLatch closed = new CountDownLatch(1);
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final Object refreshing = new Object();
  private final Object reading = new Object();
  private volatile @Nullable Running running;
  private volatile List<StoredHost> known;

  // By System.nanoTime, which goes on while the process is paused.
  private volatile long renewedAt;
  private volatile long caughtUpAt;

  private volatile boolean missingChanges;

  /** Renewals in a row, which one thread counts. */
  private final AtomicInteger renewals = new AtomicInteger();

  public Hosts(SharedStore store, Duration lease) {
    this.store = store;
    this.lease = lease;
    this.known = store.hosts();
    renewedAt = caughtUpAt = System.nanoTime();
  }

  /** Takes the lease, and says where the others reach this host. Blocks. */
  public void start(String url, String fingerprint, Listener listener) {
    running = new Running(url, fingerprint, listener);
    renew();
    catchUp();
    repeat("lease", this::keepLease);
    repeat("changes", this::listen);
    repeat(
        "bell",
        () -> {
          notifyWanted.acquire();
          notifyWanted.drainPermits();
          store.notifyHosts();
        });
  }

  private interface Step {
    void take() throws InterruptedException;
  }

  private void repeat(String name, Step step) {
    threads.add(Thread.ofPlatform().name("host-" + name).daemon().start(() -> loop(name, step)));
  }

  private void loop(String name, Step step) {
    try {
      while (closed.getCount() > 0) {
        try {
          step.take();
        } catch (RuntimeException | OutOfMemoryError e) {
          Level level = e instanceof StoreException ? Level.DEBUG : Level.ERROR;
          LOG.log(level, "The step '" + name + "' failed, and is tried again", e);
          var _ = closed.await(LOOK_EVERY.toMillis(), TimeUnit.MILLISECONDS);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void listen() {
    try {
      catchUp();
      missingChanges = false;
      store.awaitNotification(LOOK_EVERY);
    } catch (StoreException e) {
      missingChanges = true;
      throw e;
    }
  }

  private void keepLease() throws InterruptedException {
    Duration pause = renewals.get() == 0 ? Duration.ZERO : lease.dividedBy(RENEWALS_PER_LEASE);
    if (closed.await(pause.toMillis(), TimeUnit.MILLISECONDS)) {
      return;
    }
    boolean wasAway = renewals.get() == 0;
    try {
      renew();
      if (wasAway) {
        LOG.log(Level.INFO, "The database is back");
      }
    } catch (StoreException e) {
      renewals.set(0);
      if (!wasAway) {
        LOG.log(
            Level.WARNING,
            "Agents go on, and writes are refused until the database is back: {0}",
            e.getMessage());
      }
      throw e;
    }
  }

  private void renew() {
    Running self = requireNonNull(running);
    long began = System.nanoTime();
    if (!store.renew(lease, self.url(), self.fingerprint())) {
      closed.countDown();
      self.listener().superseded();
      return;
    }
    renewals.set(isWithin(renewedAt, lease) ? Math.min(renewals.get() + 1, RENEWALS_PER_LEASE) : 1);
    renewedAt = began;
    Optional<StoredHost> keeper = refresh().stream().filter(StoredHost::keepsRooms).findFirst();

    if (keeper.isEmpty() || (!keeper.get().live() && othersHadTimeToRenew())) {
      store.claimRooms();
      var _ = refresh();
    }
  }

  /**
   * After an outage all leases have lapsed. This says whether the others have had time to renew
   * theirs.
   */
  public boolean othersHadTimeToRenew() {
    return renewals.get() > 2;
  }

  /** Reads the hosts again. Blocks. */
  public List<StoredHost> refresh() {
    synchronized (refreshing) {
      List<StoredHost> now = store.hosts();
      Running self = running;
      List<StoredHost> before = known;
      known = now;
      if (self != null) {
        self.listener().refreshed(before, now);
      }
      return now;
    }
  }

  /** Takes in all that the others have committed so far. Blocks. */
  public void catchUp() {
    Running self = running;
    if (self != null) {
      synchronized (reading) {
        long began = System.nanoTime();
        store.readChanges(self.listener()::changed);
        caughtUpAt = began;
      }
    }
  }

  /** This host has committed something. It never blocks. */
  void committed() {
    if (notifyWanted.availablePermits() == 0 && known.size() > 1) {
      notifyWanted.release();
    }
  }

  private static boolean isWithin(long since, Duration time) {
    return System.nanoTime() - since < time.toNanos();
  }

  /**
   * Refuses unless this host has its lease and has been hearing the others, so that it admits no
   * device that they have revoked.
   */
  public void requireCurrent() {
    if (!isWithin(renewedAt, lease) || !isWithin(caughtUpAt, lease)) {
      throw databaseUnreachable();
    }
  }

  /** Refuses unless this host would by now know of a token that another has made. */
  public void requireFresh() {
    if (missingChanges || !isWithin(caughtUpAt, FRESH_FOR)) {
      throw databaseUnreachable();
    }
  }

  private static StaylineException databaseUnreachable() {
    return ErrorCode.STORAGE_FAILED.because(
        "This gateway cannot reach its database at present. Agents go on and nothing is lost; try again");
  }

  public List<StoredHost> known() {
    return known;
  }

  public StoredHost self() {
    return find(store.hostId()).orElseThrow();
  }

  public boolean isSelf(StoredHost host) {
    return host.id().equals(store.hostId());
  }

  public Optional<StoredHost> find(String hostId) {
    return known.stream().filter(host -> host.id().equals(hostId)).findFirst();
  }

  /** Blocks. */
  public Optional<StoredHost> ofSession(String sessionId) {
    return store
        .hostOf(sessionId)
        .map(id ->
            find(id)
                .filter(StoredHost::live)
                .orElseGet(() -> {
                  var _ = refresh();
                  return find(id).orElseThrow();
                }));
  }

  /** Blocks. */
  public StoredHost named(String name) {
    List<StoredHost> all = refresh();
    return all.stream()
        .filter(host -> host.name().equals(name))
        .findFirst()
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "There is no host named '%s'. The hosts are: %s",
                Excerpt.of(name, 64), all.stream().map(StoredHost::name).collect(joining(", "))));
  }

  /** The others see at once that this host is away. */
  @Override
  public void close() throws InterruptedException {
    closed.countDown();
    notifyWanted.release();
    for (Thread thread : threads) {
      var _ = thread.join(LOOK_EVERY.multipliedBy(2));
    }
    try {
      store.resign();
    } catch (StoreException e) {
      LOG.log(Level.INFO, "The lease is left to lapse: {0}", e.getMessage());
    }
  }
}
