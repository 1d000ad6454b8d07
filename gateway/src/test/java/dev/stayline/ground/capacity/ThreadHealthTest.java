package dev.stayline.ground.capacity;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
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
}
