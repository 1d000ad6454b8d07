package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;

/** The sessions that are in memory: one runner for each that has a process or a command. */
final class Runners {
  private final SessionEnvironment environment;
  private final Map<String, SessionRunner> inMemory = new ConcurrentHashMap<>();
  private volatile boolean halting;

  Runners(SessionEnvironment environment) {
    this.environment = environment;
  }

  void letGoIfMoved(String sessionId) {
    inMemory.computeIfPresent(
        sessionId,
        (_, runner) -> {
          var _ = runner.letGoIfMoved();
          return runner;
        });
  }

  void letGoOfMoved() {
    inMemory.keySet().forEach(this::letGoIfMoved);
  }

  /** Has each session take in what has changed around it. */
  void reviewAll() {
    for (String id : inMemory.keySet()) {
      var _ = act(id, _ -> {});
    }
  }

  CompletableFuture<None> halt(String by) {
    halting = true;
    return Futures.allOf(
            inMemory.keySet().stream()
                .map(id ->
                    submit(id, session -> session.halt(by))
                        // Or what is edited before the next start would count as the stopped
                        // turn's.
                        .thenCompose(
                            _ -> submit(id, session -> session.parts().changes.whenSettled()))
                        .exceptionally(_ -> None.NONE)))
        .thenApply(_ -> None.NONE);
  }

  /** A session that is not in memory has no survey under way here. */
  CompletableFuture<None> whenSurveyed(String sessionId) {
    return inMemory.containsKey(sessionId)
        ? submit(sessionId, session -> session.parts().changes.whenSurveyed())
        : completedFuture(None.NONE);
  }

  <T> CompletableFuture<T> withRunnerForNewWork(
      String sessionId, Function<SessionRunner, CompletableFuture<T>> use) {
    return halting
        ? failedFuture(
            ErrorCode.STOPPING.because("The gateway is stopping; try again when it is back"))
        : withRunner(sessionId, use);
  }

  CompletableFuture<None> act(String sessionId, Consumer<Session> command) {
    return submit(
        sessionId,
        session -> {
          command.accept(session);
          return completedFuture(None.NONE);
        });
  }

  <T> CompletableFuture<T> submit(
      String sessionId, Function<Session, CompletableFuture<T>> command) {
    return withRunner(sessionId, runner -> runner.submit(command));
  }

  /** The map's lock orders this against a runner's retirement, so a session never has two. */
  <T> CompletableFuture<T> withRunner(
      String sessionId, Function<SessionRunner, CompletableFuture<T>> use) {
    AtomicReference<CompletableFuture<T>> result = new AtomicReference<>();
    inMemory.compute(
        sessionId,
        (_, existing) -> {
          SessionRunner runner =
              existing != null ? existing : new SessionRunner(sessionId, environment, this::retire);
          result.set(use.apply(runner));
          return runner;
        });
    return requireNonNull(result.get());
  }

  private void retire(String sessionId, SessionRunner dormant) {
    inMemory.computeIfPresent(
        sessionId, (_, runner) -> runner.equals(dormant) && !runner.hasCallers() ? null : runner);
  }
}
