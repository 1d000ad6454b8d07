package dev.stayline.core.session.state;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.process.Processes;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.SessionSummary;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * The sessions that wait for a place among the running agents, in order. While any do, idle agents
 * are put to sleep, the longest idle first. Thread-safe.
 */
public final class StartQueue {
  /** An agent that has only just become idle is likely to be prompted next. */
  private static final long IDLE_MILLIS = 1000;

  private final Processes processes;
  private final Store store;
  private final Time time;
  private final List<String> waiting = new ArrayList<>();

  /** Asks a session to end its process, and says once it has, or that it will not. */
  private Function<String, CompletableFuture<Boolean>> putToSleep = _ -> completedFuture(false);

  private boolean searching;
  private long stuckUntil = Long.MIN_VALUE;

  public StartQueue(Processes processes, Store store, Time time) {
    this.processes = processes;
    this.store = store;
    this.time = time;
  }

  public synchronized void putToSleepWith(Function<String, CompletableFuture<Boolean>> way) {
    putToSleep = way;
  }

  public synchronized boolean hasRoomFor(String sessionId) {
    int place = waiting.indexOf(sessionId);
    return processes.room() > (place < 0 ? waiting.size() : place);
  }

  public synchronized void join(String sessionId) {
    if (!waiting.contains(sessionId)) {
      waiting.add(sessionId);
    }
  }

  public synchronized void leave(String sessionId) {
    waiting.remove(sessionId);
  }

  /** Says whether the last search found no agent that could sleep. */
  public synchronized boolean isStuck() {
    return time.steadyMillis() < stuckUntil;
  }

  /** Begins to free one place, unless that is under way. Blocks to read the store. */
  public void makeRoom() {
    Function<String, CompletableFuture<Boolean>> way;
    synchronized (this) {
      if (searching || isStuck() || processes.room() >= waiting.size()) {
        return;
      }
      searching = true;
      way = putToSleep;
    }
    CompletableFuture<Boolean> freed = completedFuture(false);
    try {
      String since = Ledger.stamp(time.wallMillis() - IDLE_MILLIS);
      for (SessionSummary idle :
          store.activeSessions().stream()
              .map(SessionRow::summary)
              .filter(session ->
                  session.state() == SessionState.IDLE && session.updatedAt().compareTo(since) < 0)
              .sorted(Comparator.comparing(SessionSummary::updatedAt))
              .toList()) {
        freed =
            freed.thenCompose(done ->
                done
                    ? completedFuture(true)
                    : way.apply(idle.sessionId()).exceptionally(_ -> false));
      }
    } finally {
      var _ = freed.thenAccept(this::searched);
    }
  }

  private synchronized void searched(boolean freed) {
    searching = false;
    stuckUntil = freed ? Long.MIN_VALUE : time.steadyMillis() + IDLE_MILLIS;
  }
}
