package dev.stayline.feature.history;

import dev.stayline.core.Core;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.ground.capacity.LongRead;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.DigestOperations.AwaitTurn;
import dev.stayline.protocol.operation.DigestOperations.TurnReport;
import dev.stayline.protocol.operation.DigestOperations.TurnStatus;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;

/** Callers that wait for turns. None holds a thread. Thread-safe. */
public final class TurnWaits {
  /** However many commits come, the store is read once in this time. */
  private static final long LOOK_AFTER_MILLIS = 10;

  private static final int MAX_PER_SESSION = 256;

  private final Core core;
  private final Map<String, Set<Waiter>> waiters = new ConcurrentHashMap<>();

  TurnWaits(Core core) {
    this.core = core;
  }

  private final class Waiter {
    final CompletableFuture<TurnReport> report = new CompletableFuture<>();
    private final AtomicBoolean lookDue = new AtomicBoolean();
    private final AtomicBoolean over = new AtomicBoolean();
    private final AwaitTurn request;

    Waiter(AwaitTurn request) {
      this.request = request;
    }

    void lookSoon() {
      if (lookDue.compareAndSet(false, true)) {
        var _ = core.time().schedule(() -> look(false), LOOK_AFTER_MILLIS);
      }
    }

    void look(boolean lastTime) {
      core.readers()
          .execute(() -> {
            lookDue.set(false);
            try {
              if (!over.get() && !report.isDone()) {
                new TurnReports(core).report(request, lastTime).ifPresent(this::read);
              }
            } catch (RuntimeException | OutOfMemoryError e) {
              report.completeExceptionally(e);
            }
          });
    }

    private void read(LongRead.Step<TurnReport> steps) {
      if (over.compareAndSet(false, true)) {
        CompletableFuture<TurnReport> read = LongRead.inSteps(core.readers(), steps);
        var _ = report.whenComplete((_, _) -> read.cancel(false));
        var _ = read.thenCompose(this::onceSurveyed).whenComplete(Futures.into(report));
      }
    }

    /** The caller may edit files next, which a rewind must not take for the turn's work. */
    private CompletableFuture<TurnReport> onceSurveyed(TurnReport found) {
      return found.status() == TurnStatus.ENDED
          ? core.sessions().whenSurveyed(request.sessionId()).thenApply(_ -> found)
          : CompletableFuture.completedFuture(found);
    }
  }

  /** Cancelling the result ends the wait. */
  public CompletableFuture<TurnReport> await(AwaitTurn request) {
    Waiter waiter = new Waiter(request);
    // Joined before the first look, so that no commit falls between.
    waiters.compute(
        request.sessionId(),
        (_, others) -> {
          Set<Waiter> all = others != null ? others : ConcurrentHashMap.newKeySet();
          if (all.size() >= MAX_PER_SESSION) {
            throw ErrorCode.QUEUE_FULL.because(
                "%d callers are waiting for this session already", MAX_PER_SESSION);
          }
          all.add(waiter);
          return all;
        });
    Future<?> deadline =
        core.time().schedule(() -> waiter.look(true), 1000L * request.patienceSeconds());
    var _ =
        waiter.report.whenComplete((_, _) -> {
          deadline.cancel(false);
          waiters.computeIfPresent(
              request.sessionId(), (_, all) -> all.remove(waiter) && all.isEmpty() ? null : all);
        });
    waiter.look(false);
    return waiter.report;
  }

  /** A session has new events, or has been deleted. */
  public void changed(String sessionId) {
    waiters.getOrDefault(sessionId, Set.of()).forEach(Waiter::lookSoon);
  }
}
