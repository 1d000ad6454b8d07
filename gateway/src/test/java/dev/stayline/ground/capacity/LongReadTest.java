package dev.stayline.ground.capacity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.operation.None;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LongReadTest {
  @Test
  void endlessReadsTakeTurnsLeaveShortOnesAnsweredAndStopWhenCancelled() {
    var steps = new AtomicLong();
    var blocked = new CompletableFuture<None>();
    try (var pool = new SharedPool("test", 2)) {
      List<CompletableFuture<Object>> endless =
          Stream.generate(() ->
                  LongRead.inSteps(
                      pool,
                      () -> {
                        blocked.join();
                        steps.incrementAndGet();
                        return Optional.empty();
                      }))
              .limit(8)
              .toList();
      assertThat(CompletableFuture.supplyAsync(() -> "short", pool).join()).isEqualTo("short");
      blocked.complete(None.NONE);
      assertThat(LongRead.once(pool, () -> "page").join()).isEqualTo("page");

      endless.forEach(read -> read.cancel(false));
      long taken = LongRead.once(pool, steps::get).join();
      assertThat(LongRead.once(pool, steps::get).join()).isEqualTo(taken);
    }
  }

  @Test
  void aStepThatMeetsALargeEventWaitsForMemoryWithoutAThread() {
    try (var pool = new SharedPool("test", 2)) {
      CompletableFuture<String> large;
      try (var all = MemoryBudget.OF_PROCESS.toWorkOn(1L << 50)) {
        all.granted().join();
        large =
            LongRead.once(
                pool,
                () -> {
                  LongRead.countRead(2 << 20);
                  return "large";
                });
        assertThat(LongRead.once(pool, () -> "small").join()).isEqualTo("small");
        assertThat(large).isNotDone();
      }
      assertThat(large.join()).isEqualTo("large");
    }
  }
}
