package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.RawCheckpoint;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.process.Exit;
import dev.stayline.ground.process.HookFolder;
import dev.stayline.ground.process.OutputReader;
import dev.stayline.ground.process.Processes;
import dev.stayline.ground.process.Spool;
import dev.stayline.ground.store.Checkpoint;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Makes a session's real process match what has been committed about it. It does the same after a
 * commit and after a crash, and each step is safe to repeat.
 */
final class ProcessReconciler {
  private static final int CHUNKS_PER_VISIT = 4;

  /**
   * What a commit says about the process.
   *
   * @param mayLaunch whether it may never have been started, and is still wanted
   */
  record Orders(
      String processId,
      boolean mayLaunch,
      long inputEnd,
      long inputRead,
      AgentProcess.@Nullable Stop stop,
      boolean hookMustAsk,
      Map<String, String> hookAnswers) {
    static @Nullable Orders from(SessionCheckpoint checkpoint) {
      AgentProcess process = checkpoint.process;
      return process == null
          ? null
          : new Orders(
              process.id,
              !process.launched && process.stop == null,
              process.inputEnd,
              process.inputRead,
              process.stop,
              process.asking.hasHook() && process.asking.mustAsk,
              Map.copyOf(process.asking.answers));
    }
  }

  private record Attended(String processId, Spool spool, OutputReader output) {}

  private final Session session;
  private final AgentOutput output;
  private final SessionEnvironment environment;
  private final Runnable onChange;
  private @Nullable Attended current;
  private long outputCommitted;
  private long inputRead;

  ProcessReconciler(Session session, SessionEnvironment environment, Runnable onChange) {
    this.session = session;
    output = new AgentOutput(session);
    this.environment = environment;
    this.onChange = onChange;
  }

  void carryOut(@Nullable Orders orders, long outputCommitted, @Nullable Checkpoint stored)
      throws IOException {
    if (current != null && (orders == null || !orders.processId().equals(current.processId()))) {
      current.spool().discard();
      current = null;
    }
    // The session may be ahead of this commit, and have recorded the exit already.
    if (orders == null || !isLive(orders.processId())) {
      return;
    }
    if (current == null) {
      Spool spool = open(orders);
      if (spool == null) {
        return;
      }
      session.launched();
      current =
          new Attended(
              orders.processId(),
              spool,
              new OutputReader(
                  spool, outputCommitted, environment.limits().amount(Limit.AGENT_LINE)));
    }
    this.outputCommitted = outputCommitted;
    inputRead = orders.inputRead();
    reclaim(current);
    if (stored != null) {
      // Before the input, which may hold a prompt that the rules must hold for.
      if (requireNonNull(session.checkpoint().process).asking.hasHook()) {
        HookFolder hook = environment.processes().hookOf(orders.processId());
        hook.mustAsk(orders.hookMustAsk());
        for (Map.Entry<String, String> answer : orders.hookAnswers().entrySet()) {
          hook.answer(answer.getKey(), answer.getValue());
        }
      }
      current.spool().completeInput(stored.input(), orders.inputEnd());
    }
    noticeDeath();
    AgentProcess.Stop stop = orders.stop();
    if (stop != null) {
      current
          .spool()
          .stop(
              stop == AgentProcess.Stop.SLEEP
                  || stop == AgentProcess.Stop.RESTART
                  || stop == AgentProcess.Stop.CLOSED
                  || stop == AgentProcess.Stop.GATEWAY_STOPPED);
    }
  }

  private void reclaim(Attended attended) {
    attended.spool().reclaim(attended.output().spentUpTo(outputCommitted), inputRead);
  }

  private @Nullable Spool open(Orders orders) {
    Processes processes = environment.processes();
    if (!orders.mayLaunch() || processes.wasLaunched(orders.processId())) {
      Spool adopted = processes.adopt(orders.processId(), onChange);
      // Before anything is reclaimed, since freeing a spool's blocks counts as a write.
      var _ = adopted.lastOutputMillis();
      session.parts().changes.readingBacklogFrom(adopted::lastOutputMillis);
      return adopted;
    }
    boolean mayWait = session.parts().admission.mayWait();
    try {
      if (session.checkpoint().runsScript()) {
        return processes.launchScript(
            orders.processId(), session.parts().launches.ofProcess(), onChange);
      }
      if (!mayWait || environment.starts().hasRoomFor(session.id())) {
        return processes.launch(orders.processId(), session.parts().launches.ofProcess(), onChange);
      }
      waitForRoom();
    } catch (StaylineException e) {
      if (mayWait && e.is(ErrorCode.TOO_MANY_AGENTS)) {
        waitForRoom();
      } else {
        session.launchFailed(e.failure());
      }
    } catch (IOException e) {
      session.launchFailed(
          ErrorCode.AGENT_UNAVAILABLE
              .because("The agent cannot be started: %s", e.getMessage())
              .failure());
    }
    return null;
  }

  private void waitForRoom() {
    boolean wanted = requireNonNull(session.checkpoint().process).stop == null;
    if (wanted) {
      session.parts().admission.refused();
      session.proceed();
    } else {
      session.exited(new Exit(null, ""));
    }
  }

  /**
   * Feeds the session the agent's output until the next commit is full, and its exit after that.
   *
   * @return whether it stopped only to give other sessions their turn
   */
  boolean listen(int commitBytes) throws IOException {
    if (current == null || !isLive(current.processId())) {
      return false;
    }
    noticeDeath();
    boolean more = readOutput(current, commitBytes);
    // After the output, in which the agent has told of the call that its hook asks about.
    if (isLive(current.processId())
        && requireNonNull(session.checkpoint().process).asking.hasHook()
        && current.spool().takeHookNews()) {
      output.hookChanged(environment.processes().hookOf(current.processId()));
    }
    return more;
  }

  private boolean readOutput(Attended current, int commitBytes) throws IOException {
    for (int chunks = 0; session.ledger().pendingBytes() < commitBytes; chunks++) {
      if (chunks == CHUNKS_PER_VISIT) {
        return true;
      }
      // Asked first: once there is an exit, output that is drained stays drained.
      Exit exit = current.spool().exit();
      RawCheckpoint raw = session.checkpoint().raw;
      if (raw != null) {
        current.spool().stderrFrom(raw.stderrOffset).ifPresent(session.parts().raw::heardOnStderr);
      }
      OutputReader.Progress progress = current.output().advance(output);
      if (progress == OutputReader.Progress.NO_MEMORY) {
        break;
      }
      if (progress == OutputReader.Progress.DRAINED) {
        if (exit != null) {
          if (!current.output().finish(output)) {
            break;
          }
          session.exited(exit);
        }
        session.parts().changes.caughtUp();
        break;
      }
      session.ledger().outputTakenUpTo(current.output().offset());
      reclaim(current);
    }
    return false;
  }

  /** Returns what gives back the memory of the output read so far, once that has been stored. */
  Runnable handOverMemory() {
    return current == null ? () -> {} : current.spool().memory().handOver();
  }

  /** Tells the session at once, so that a prompt goes to the next process and not to a dead one. */
  void noticeDeath() {
    if (current != null && isLive(current.processId()) && current.spool().isEnding()) {
      session.dying();
    }
  }

  private boolean isLive(String processId) {
    AgentProcess process = session.checkpoint().process;
    return process != null && process.id.equals(processId);
  }

  /** Stops following the process, and returns its id if there is one. */
  @Nullable String release() {
    if (current == null) {
      return null;
    }
    current.spool().release();
    return current.processId();
  }
}
