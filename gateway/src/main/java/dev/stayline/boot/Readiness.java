package dev.stayline.boot;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.Reporting;
import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.ground.store.GroupCommitJournal;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Says whether the gateway should be sent clients, and brings it back to that after its store has
 * failed.
 */
final class Readiness {
  private static final Duration STUCK_AFTER = Duration.ofSeconds(30);

  private final Core core;
  private final GroupCommitJournal writer;

  // These belong to the thread that calls recover.
  private long failuresDealtWith;
  private CompletableFuture<?> recovering = completedFuture(None.NONE);

  Readiness(Core core, GroupCommitJournal writer) {
    this.core = core;
    this.writer = writer;
  }

  void measure(Reporting.Readings readings) {
    GroupCommitJournal.Tally tally = writer.tally();
    readings.gauge("ready", "Whether /readyz passes", isReady() ? 1 : 0);
    readings.counter("commits", "Commits that were synced", tally.commits());
    readings.counter("commit_writes", "Writes in those commits", tally.writes());
    readings.counter("commit_seconds", "Time spent in those commits", tally.nanos() / 1e9);
    readings.counter("commit_failures", "Commits that failed", tally.failures());
  }

  private boolean isReady() {
    try {
      require();
      return true;
    } catch (StaylineException notReady) {
      return false;
    }
  }

  /** Throws the reason if the gateway is not ready. Any thread may call this. */
  void require() {
    if (core.lifetime().isStopping()) {
      throw ErrorCode.STOPPING.because("The gateway is stopping");
    }
    ThreadHealth.requireAlive();
    if (writer.busyFor().compareTo(STUCK_AFTER) > 0) {
      throw ErrorCode.STORAGE_FAILED.because(
          "A write has been under way for more than %d s", STUCK_AFTER.toSeconds());
    }
    if (writer.tally().failing()) {
      throw ErrorCode.STORAGE_FAILED.because("The last write failed; `stayline doctor` says why");
    }
    core.hosts().requireReady();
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
    } else if (core.store() instanceof SharedStore
        && (failuresDealtWith < tally.failures() || recovering.isCompletedExceptionally())) {
      // A commit that seemed to fail may have landed, and a host is not told of its own.
      failuresDealtWith = tally.failures();
      recovering = CompletableFuture.runAsync(core::reloadFromStore, core.readers());
    }
  }
}
