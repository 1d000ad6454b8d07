package dev.stayline.ground.store;

import dev.stayline.protocol.operation.None;
import java.util.concurrent.CompletableFuture;

/** Queues writes to the store. */
public interface Journal {
  /**
   * Queues a write. Writes are applied in the order of these calls.
   *
   * @return completes once the write is synced, on a thread that must not be held up
   */
  CompletableFuture<None> write(Write write);

  /**
   * Runs {@code onStored} as soon as the write is synced, which may be before other hosts have been
   * told.
   */
  default CompletableFuture<None> write(Write write, Runnable onStored) {
    return write(write)
        .thenApply(done -> {
          onStored.run();
          return done;
        });
  }
}
