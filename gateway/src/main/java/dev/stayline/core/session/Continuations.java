package dev.stayline.core.session;

import dev.stayline.core.session.history.RewindPoint;
import dev.stayline.ground.git.snapshot.Reverts;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The commands that make a conversation go on from another point, or with another agent. They
 * behave as those of {@link Sessions} do.
 */
public record Continuations(Sessions sessions) {
  /**
   * Completes once a session's last turn and its changes are stored, or refuses if it is at work.
   */
  public CompletableFuture<None> whenAtRest(String sessionId) {
    return sessions
        .runners()
        .submit(sessionId, session -> session.managed().atRest().parts().changes.whenSettled());
  }

  /**
   * Completes once the files have changed too, with the rewind's event.
   *
   * @param next a prompt that is stored in the same commit
   */
  public CompletableFuture<Long> rewind(
      String sessionId,
      RewindPoint point,
      Reverts.@Nullable Plan plan,
      @Nullable SendPrompt next,
      String by) {
    return forNewWork(
        sessionId,
        session -> {
          long seq = session.atRest().parts().rewinding.rewind(point, plan, by);
          session.parts().tasks.abandon(by);
          session.parts().tasks.checks().forget();
          if (next != null) {
            session.turnCommands().prompt(next, by);
          }
          return session.parts().changes.whenSettled().thenApply(_ -> seq);
        });
  }

  /** Completes when the new agent is ready or, during a turn, as soon as the wish is stored. */
  public CompletableFuture<None> handOver(String sessionId, String agent, String by) {
    return forNewWork(sessionId, session -> session.commands().handOver(agent, by))
        .thenCompose(_ -> forNewWork(sessionId, Session::whenReady));
  }

  /** Completes when the process has ended, with the command for the agent's own program. */
  public CompletableFuture<String> handBack(String sessionId, String by) {
    return forNewWork(sessionId, session -> session.commands().handBack(by));
  }

  /** Completes when what was said in the agent's own program has been read. */
  public CompletableFuture<None> catchUp(String sessionId) {
    return forNewWork(sessionId, session -> session.commands().catchUp())
        .thenCompose(_ -> forNewWork(sessionId, Session::whenReady));
  }

  private <T> CompletableFuture<T> forNewWork(
      String sessionId, Function<Session, CompletableFuture<T>> command) {
    return sessions
        .runners()
        .withRunnerForNewWork(
            sessionId, runner -> runner.submit(session -> command.apply(session.managed())));
  }
}
