package dev.stayline.core.terminal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.sandbox.Sandbox;
import dev.stayline.ground.process.ProcessFamily;
import dev.stayline.ground.sandbox.Guards;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.text.OneLine;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a confined terminal's walls up to date, as a session does its agent's. A shell that waits
 * at its prompt costs nothing. Thread-safe, and no method blocks.
 */
final class TerminalWalls {
  private static final int TICKS_IN_USE = 2;
  private static final int TICKS_BETWEEN_IDLE_LOOKS = 10;

  /** What all terminals share. Every look is taken on its one {@code thread}. */
  record Keeper(Sandbox sandbox, Executor thread, BiConsumer<String, String> tellSession) {}

  private final String sessionId;
  private final Path file;
  private final Supplier<ProcessFamily> family;
  private final Keeper keeper;

  /** Counted up each second, from 0 at each use. Guarded by this, as is the next. */
  private long idleTicks;

  private CompletableFuture<None> lookBeforeUse = completedFuture(None.NONE);
  private volatile boolean hasJobs = true;

  /** Belongs to the keeper's thread. */
  private @Nullable Guards guards;

  TerminalWalls(String sessionId, Path file, Supplier<ProcessFamily> family, Keeper keeper) {
    this.sessionId = sessionId;
    this.file = file;
    this.family = family;
    this.keeper = keeper;
  }

  /** What has changed while it was idle is the user's own. Completes when that has been noted. */
  synchronized CompletableFuture<None> inUse() {
    if (idleTicks > TICKS_IN_USE) {
      lookBeforeUse = look(false, false);
    }
    idleTicks = 0;
    return lookBeforeUse;
  }

  /** Is for one that was running before this gateway was. */
  synchronized void adopted() {
    idleTicks = TICKS_IN_USE + 1;
    lookBeforeUse = look(false, true);
  }

  /** Called each second. */
  synchronized void tick() {
    idleTicks++;
    if (idleTicks <= TICKS_IN_USE || (hasJobs && idleTicks % TICKS_BETWEEN_IDLE_LOOKS == 0)) {
      var _ = look(idleTicks <= TICKS_IN_USE, idleTicks >= TICKS_IN_USE);
    }
  }

  /** Is for a terminal that is being closed. */
  synchronized CompletableFuture<None> lastLook() {
    return look(idleTicks <= TICKS_IN_USE, true);
  }

  private CompletableFuture<None> look(boolean inUse, boolean thorough) {
    return completedFuture(None.NONE)
        .thenApplyAsync(
            done -> {
              guards = guards != null ? guards : Guards.read(file).orElse(null);
              if (guards == null) {
                hasJobs = false;
                return done;
              }
              keeper
                  .sandbox()
                  .sweep(family.get()::pidInsideSandbox, guards, inUse, thorough)
                  .forEach(this::report);
              hasJobs = !thorough || family.get().hasJobs();
              return done;
            },
            keeper.thread())
        .exceptionally(_ -> None.NONE);
  }

  private void report(Guards.Finding finding) {
    switch (finding) {
      case Guards.Open(Path path) ->
          keeper
              .tellSession()
              .accept(
                  sessionId,
                  OneLine.of(
                      path
                          + " has been replaced, and is open to a terminal until that is closed."));
      case Guards.NewRepository _ -> {}
      case Guards.Appeared _ when !hasJobs -> {}
      default ->
          keeper
              .tellSession()
              .accept(
                  sessionId,
                  finding
                      .describe()
                      .replace("the agent worked", "a terminal was in use")
                      .replace("between turns", "while no agent or terminal is at work"));
    }
  }
}
