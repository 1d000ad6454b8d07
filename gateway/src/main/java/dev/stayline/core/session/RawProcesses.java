package dev.stayline.core.session;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.session.state.RawCheckpoint;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProcessOperations.HeldSession;
import dev.stayline.protocol.operation.ProcessOperations.PassThrough;
import dev.stayline.protocol.operation.ProcessOperations.PassedBack;
import dev.stayline.protocol.operation.ProcessOperations.ProcessStarted;
import dev.stayline.protocol.operation.ProcessOperations.StartProcess;
import dev.stayline.protocol.operation.ProcessOperations.WriteLine;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The commands on raw processes, with the same guarantees as those of {@link Sessions}. */
public record RawProcesses(Sessions sessions) {
  /** A process whose handshake fails is ended before the failure is reported. */
  public CompletableFuture<ProcessStarted> start(StartProcess request, String by) {
    CompletableFuture<ProcessStarted> started =
        sessions
            .runners()
            .withRunnerForNewWork(
                request.processId(),
                runner ->
                    runner.open(
                        request.agent(),
                        request.cwd(),
                        () -> {},
                        environment -> new NewSessions(environment).createRaw(request, by),
                        session -> session.parts().raw.start(request, by)));
    return sessions
        .withDeadline(started, "initialize")
        .exceptionallyCompose(failure -> {
          boolean runs =
              StaylineException.in(failure)
                  .filter(why -> why.is(ErrorCode.AGENT_ERROR) || why.is(ErrorCode.AGENT_TIMEOUT))
                  .isPresent();
          return (runs ? stop(request.processId(), by) : completedFuture(None.NONE))
              .handle((_, _) -> None.NONE)
              .thenCompose(_ -> failedFuture(failure));
        });
  }

  public CompletableFuture<None> write(WriteLine request, String by) {
    return sessions
        .runners()
        .act(request.processId(), session -> session.parts().raw.write(request, by));
  }

  public CompletableFuture<PassedBack> call(PassThrough request, String by) {
    return sessions
        .runners()
        .submit(request.processId(), session -> session.parts().raw.call(request, by));
  }

  public CompletableFuture<None> stop(String processId, String by) {
    return sessions.runners().submit(processId, session -> session.parts().raw.stop(by));
  }

  public CompletableFuture<None> adopt(String processId, String by) {
    return sessions.runners().act(processId, session -> session.parts().raw.adopt(by));
  }

  /** Returns the agent's own sessions in the process of a session, raw or managed. Blocks. */
  public static List<HeldSession> heldBy(StoredSession stored) {
    SessionCheckpoint checkpoint = SessionCheckpoint.read(stored);
    RawCheckpoint raw = checkpoint.raw;
    return raw != null
        ? raw.sessions.keySet().stream().map(id -> new HeldSession(id, raw.stateOf(id))).toList()
        : Optional.ofNullable(checkpoint.agentSessionId).stream()
            .map(id -> new HeldSession(id, checkpoint.state()))
            .toList();
  }
}
