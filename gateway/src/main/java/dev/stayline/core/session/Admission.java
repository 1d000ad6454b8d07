package dev.stayline.core.session;

import dev.stayline.ground.capacity.Futures;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Pause;
import java.util.concurrent.CompletableFuture;

/** One session's wait in the {@link StartQueue}. */
final class Admission {
  static final Pause PAUSE =
      new Pause(
          Pause.PauseReason.CAPACITY,
          null,
          "It waits its turn, since as many agents are at work as running_agents allows.");

  private static final long LOOK_EVERY_MILLIS = 100;

  private final String sessionId;
  private final SessionCheckpoint checkpoint;
  private final Lifecycle lifecycle;
  private final SessionEnvironment environment;
  private CompletableFuture<None> longWait = new CompletableFuture<>();
  private boolean inLine;

  private boolean lastTry;

  Admission(
      String sessionId,
      SessionCheckpoint checkpoint,
      Lifecycle lifecycle,
      SessionEnvironment environment) {
    this.sessionId = sessionId;
    this.checkpoint = checkpoint;
    this.lifecycle = lifecycle;
    this.environment = environment;
  }

  /** Says whether the process that is about to be launched may wait, if there is no room. */
  boolean mayWait() {
    boolean may = checkpoint.raw == null && !lastTry;
    lastTry = false;
    return may;
  }

  /** The process that was decided on has found no room. */
  void refused() {
    lifecycle.putOff();
    checkpoint.awaitsRoom = true;
  }

  /** It keeps its place in the line until its process has been launched. */
  void review() {
    if (checkpoint.awaitsRoom && (checkpoint.closed || checkpoint.archived)) {
      giveUp();
    }
    if (checkpoint.awaitsRoom && !inLine) {
      inLine = true;
      environment.starts().join(sessionId);
    } else if (!checkpoint.awaitsRoom
        && (checkpoint.process == null || checkpoint.process.launched)) {
      leave();
    }
  }

  void leave() {
    if (inLine) {
      inLine = false;
      environment.starts().leave(sessionId);
    }
  }

  void giveUp() {
    checkpoint.awaitsRoom = false;
    lifecycle.giveUpStart();
  }

  /** Says whether its turn has come. */
  boolean tick() {
    if (!checkpoint.awaitsRoom) {
      return false;
    }
    StartQueue starts = environment.starts();
    // A child's parent holds a place while it waits for the child, so both could wait for ever.
    lastTry = checkpoint.parent != null && starts.isStuck();
    checkpoint.awaitsRoom = !lastTry && !starts.hasRoomFor(sessionId);
    if (checkpoint.awaitsRoom) {
      if (starts.isStuck()) {
        longWait.complete(None.NONE);
        longWait = new CompletableFuture<>();
      }
      starts.makeRoom();
    }
    return !checkpoint.awaitsRoom;
  }

  /** Completes once the agent is ready, or it is plain that it must wait for another to finish. */
  CompletableFuture<None> whenReadyOrWaiting() {
    CompletableFuture<None> either = new CompletableFuture<>();
    var _ = lifecycle.whenReady().whenComplete(Futures.into(either));
    var _ = longWait.whenComplete(Futures.into(either));
    return either;
  }

  long deadline() {
    return checkpoint.awaitsRoom
        ? environment.time().steadyMillis() + LOOK_EVERY_MILLIS
        : Deadlines.NEVER;
  }
}
