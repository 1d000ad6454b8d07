package dev.stayline.ground.capacity;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

class ThreadHealthTest {
  @Test
  void aRepeatedTaskGoesOnAfterItHasRunOutOfMemory() throws InterruptedException {
    var twice = new CountDownLatch(2);
    var timer = ThreadHealth.timer("test");
    var _ =
        timer.scheduleWithFixedDelay(
            () -> {
              twice.countDown();
              if (twice.getCount() > 0) {
                throw new OutOfMemoryError("staged");
              }
            },
            0,
            1,
            TimeUnit.MILLISECONDS);
    assertThat(twice.await(1, TimeUnit.MINUTES)).isTrue();
    timer.shutdownNow();
  }

  @Test
  void aTaskThatMeetsAPoolWhichHasStoppedIsNoError() throws InterruptedException {
    var jobs = new Jobs(1, 1, null);
    jobs.close();
    var errors = new CopyOnWriteArrayList<Throwable>();
    var fault = new IllegalStateException("staged");
    Logger log = Logger.getLogger(ThreadHealth.class.getName());
    log.setFilter(record -> {
      if (record.getLevel().equals(Level.SEVERE)) {
        errors.add(record.getThrown());
      }
      return false;
    });
    try {
      ThreadHealth.survive(() -> jobs.run("lane", ".", null, () -> 1).join());
      ThreadHealth.survive(() -> {
        throw fault;
      });
    } finally {
      log.setFilter(null);
    }
    assertThat(errors).contains(fault).noneMatch(RejectedExecutionException.class::isInstance);
  }
}
