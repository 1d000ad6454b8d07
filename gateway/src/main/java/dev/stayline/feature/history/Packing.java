package dev.stayline.feature.history;

import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.ground.store.sql.EventPacker;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** Has finished turns packed, on a thread of its own that gives way to the others. */
final class Packing implements AutoCloseable {
  private static final Logger LOG = System.getLogger(Packing.class.getName());
  private static final int EVERY_SECONDS = 10;

  /** What a stop does not get to, the next gateway does. */
  private static final Duration AT_STOP = Duration.ofSeconds(8);

  private static final int WORTH_DELAYING_A_STOP = 200;

  private final EventPacker packer;
  private final ScheduledThreadPoolExecutor thread = ThreadHealth.timer("packer");
  private final AtomicBoolean changed = new AtomicBoolean(true);
  private final IdleGate lull = new IdleGate(System::nanoTime);

  Packing(EventPacker packer) {
    this.packer = packer;
    var _ =
        thread.scheduleWithFixedDelay(this::look, EVERY_SECONDS, EVERY_SECONDS, TimeUnit.SECONDS);
  }

  /** Notes that some session has new events. It never blocks. */
  void changed() {
    changed.set(true);
    lull.noteEvent();
  }

  private void look() {
    if (lull.hasCome() && changed.getAndSet(false)) {
      packAll(1, thread::isShutdown, IdleGate::lowerPriority);
    }
  }

  private void packAll(int events, BooleanSupplier stop, Runnable beforeEach) {
    attempt(() ->
        packer.due(events).stream()
            .takeWhile(_ -> !stop.getAsBoolean())
            .forEach(session ->
                attempt(() -> {
                  beforeEach.run();
                  packer.pack(session, stop);
                })));
  }

  /** A failure costs only room, and whoever needs the store reports what is wrong with it. */
  private void attempt(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | OutOfMemoryError e) {
      changed();
      LOG.log(Level.DEBUG, "Events are packed later", e);
    }
  }

  @Override
  public void close() throws InterruptedException {
    long deadline = System.nanoTime() + AT_STOP.toNanos();
    thread.execute(
        () -> packAll(WORTH_DELAYING_A_STOP, () -> System.nanoTime() > deadline, () -> {}));
    thread.shutdown();
    thread.awaitTermination(AT_STOP.toSeconds() + 1, TimeUnit.SECONDS);
  }
}
