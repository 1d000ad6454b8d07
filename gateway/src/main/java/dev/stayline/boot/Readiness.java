package dev.stayline.boot;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.feature.cluster.Hosts;
import dev.stayline.ground.capacity.Vitals;
import dev.stayline.ground.store.GroupCommitJournal;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Says whether the gateway should be sent clients, and brings it back to that after its store has
 * failed.
 */
final class Readiness {
  private static final Duration STUCK_AFTER = Duration.ofSeconds(30);

  private final BooleanSupplier stopping;
  private final GroupCommitJournal writer;
  private final @Nullable Hosts hosts;
  private final Supplier<CompletableFuture<?>> relearn;

  // These belong to the thread that calls recover.
  private long failuresDealtWith;
  private CompletableFuture<?> recovering = completedFuture(None.NONE);

  /** {@code relearn} reads devices, codes and rules from the store again. */
  Readiness(
      BooleanSupplier stopping,
      GroupCommitJournal writer,
      @Nullable Hosts hosts,
      Supplier<CompletableFuture<?>> relearn) {
    this.stopping = stopping;
    this.writer = writer;
    this.hosts = hosts;
    this.relearn = relearn;
  }

  /** Throws why it should not. Any thread may call this. */
  void require() {
    if (stopping.getAsBoolean()) {
      throw ErrorCode.STOPPING.because("The gateway is stopping");
    }
    Vitals.requireAlive();
    if (writer.busyFor().compareTo(STUCK_AFTER) > 0) {
      throw ErrorCode.STORAGE_FAILED.because(
          "A write has been under way for more than %d s", STUCK_AFTER.toSeconds());
    }
    if (writer.tally().failing()) {
      throw ErrorCode.STORAGE_FAILED.because("The last write failed; `stayline doctor` says why");
    }
    if (hosts != null) {
      hosts.requireFresh();
      if (hosts.self().draining()) {
        throw ErrorCode.HOST_DRAINING.because("This host is draining");
      }
    }
  }

  /** Call it every second. It takes one step at a time, and never blocks. */
  void recover() {
    if (!recovering.isDone()) {
      return;
    }
    GroupCommitJournal.Tally tally = writer.tally();
    if (tally.failing()) {
      // A gateway that is not ready is sent no work, which would show that its store is mended.
      recovering = writer.write(new Write.Probe());
    } else if (hosts != null
        && (failuresDealtWith < tally.failures() || recovering.isCompletedExceptionally())) {
      // A commit that seemed to fail may have landed, and a host is not told of its own.
      failuresDealtWith = tally.failures();
      recovering = relearn.get();
    }
  }
}
