package dev.stayline.core;

import dev.stayline.ground.capacity.SharedPool;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.io.function.IORunnable;

/** One run of a gateway: what is started once it listens, and what is closed at its end. */
public final class Lifetime {
  private static final Logger LOG = System.getLogger(Lifetime.class.getName());

  private final String bootId = Ids.next();
  private final CompletableFuture<String> url = new CompletableFuture<>();
  private final CompletableFuture<None> stopRequested = new CompletableFuture<>();
  private final AtomicBoolean stopping = new AtomicBoolean();
  private final List<IORunnable> onceListening = new ArrayList<>();
  private final Deque<AutoCloseable> facingClients = new ArrayDeque<>();
  private final Deque<AutoCloseable> owned = new ArrayDeque<>();

  public String bootId() {
    return bootId;
  }

  /** Completes once the gateway listens. */
  public CompletableFuture<String> url() {
    return url;
  }

  /** Completed to ask the gateway's owner to close it. */
  public CompletableFuture<None> stopRequested() {
    return stopRequested;
  }

  public boolean isStopping() {
    return stopping.get();
  }

  public void turnClientsAway() {
    stopping.set(true);
  }

  /** Parts are closed in the reverse of this order. */
  public synchronized <T extends AutoCloseable> T own(T part) {
    owned.push(part);
    return part;
  }

  /**
   * As {@link #own}, but closed before all of those. The doors are the first to be given here, so a
   * feature's part can still tell its clients why it ends.
   */
  public synchronized <T extends AutoCloseable> T closeEarly(T part) {
    facingClients.push(part);
    return part;
  }

  public Executor pool(String name, int size) {
    return own(new SharedPool(name, size));
  }

  /** Gives each task a thread of its own, on which it may wait for other operations. */
  public Executor threads(String name) {
    ExecutorService threads =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            10,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Thread.ofVirtual().name(name).factory(),
            new ThreadPoolExecutor.DiscardPolicy());
    closeEarly(threads::shutdownNow);
    return threads;
  }

  public void onceListening(IORunnable step) {
    onceListening.add(step);
  }

  public void listening() throws IOException {
    for (IORunnable step : onceListening) {
      step.run();
    }
  }

  public synchronized void close() {
    turnClientsAway();
    closeAll(facingClients);
    closeAll(owned);
  }

  private static void closeAll(Deque<AutoCloseable> parts) {
    while (!parts.isEmpty()) {
      try {
        parts.pop().close();
      } catch (Exception e) {
        LOG.log(Level.WARNING, "Part of the gateway did not close cleanly", e);
      }
    }
  }
}
