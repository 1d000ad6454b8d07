package dev.stayline.boot;

import dev.stayline.ground.capacity.SharedPool;
import dev.stayline.ground.capacity.Vitals;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;

/** What a gateway owns. It closes them, last opened first. */
final class Parts {
  private static final Logger LOG = System.getLogger(Parts.class.getName());

  private final Deque<AutoCloseable> owned = new ArrayDeque<>();

  synchronized <T extends AutoCloseable> T own(T part) {
    owned.push(part);
    return part;
  }

  Executor pool(String name, int size) {
    return own(new SharedPool(name, size));
  }

  ScheduledExecutorService timer() {
    ScheduledExecutorService timer = Vitals.timer("timer");
    own(timer::shutdownNow);
    return timer;
  }

  synchronized void close() {
    while (!owned.isEmpty()) {
      try {
        owned.pop().close();
      } catch (Exception e) {
        LOG.log(Level.WARNING, "Part of the gateway did not close cleanly", e);
      }
    }
  }
}
