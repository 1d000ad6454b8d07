package dev.stayline.core.session.process;

import dev.stayline.core.session.state.Deadlines;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.core.session.state.StartQueue;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.protocol.operation.None;
import java.util.concurrent.CompletableFuture;

/** One session's wait in the {@link StartQueue}. */
public final class Admission {

  private static final long LOOK_EVERY_MILLIS = 100;

  private final String sessionId;
  private final SessionCheckpoint checkpoint;
  private final Lifecycle lifecycle;
  private final SessionEnvironment environment;
  private CompletableFuture<None> longWait = new CompletableFuture<>();
  private boolean inLine;

  private boolean lastTry;

  public Admission(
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
  public boolean mayWait() {
    boolean may = checkpoint.raw == null && !lastTry;
    lastTry = false;
    return may;
  }

  /** The process that was decided on has found no room. */
  public void refused() {
    lifecycle.putOff();
    checkpoint.awaitsRoom = true;
  }

  /** It keeps its place in the line until its process has been launched. */
  public void review() {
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

  public void leave() {
    if (inLine) {
      inLine = false;
      environment.starts().leave(sessionId);
    }
  }

  public void giveUp() {
    checkpoint.awaitsRoom = false;
    lifecycle.giveUpStart();
  }

  /** Says whether its turn has come. */
  public boolean tick() {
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
  public CompletableFuture<None> whenReadyOrWaiting() {
    CompletableFuture<None> either = new CompletableFuture<>();
    var _ = lifecycle.whenReady().whenComplete(Futures.into(either));
    var _ = longWait.whenComplete(Futures.into(either));
    return either;
  }

  public long deadline() {
    return checkpoint.awaitsRoom
        ? environment.time().steadyMillis() + LOOK_EVERY_MILLIS
        : Deadlines.NEVER;
  }
}
