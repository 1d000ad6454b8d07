package dev.stayline.core.catalogue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.stayline.protocol.ErrorCode;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;

class FailuresTest {
  @Test
  void aCallThatMeetsAStoppedPoolIsToldToTryAgain() {
    ExecutorService pool = Executors.newSingleThreadExecutor();
    pool.close();

    Throwable failure =
        catchThrowable(
            () -> CompletableFuture.completedFuture(1).thenRunAsync(() -> {}, pool).join());

    assertThat(Catalogue.failureOf(failure).is(ErrorCode.STOPPING)).isTrue();
  }
}
