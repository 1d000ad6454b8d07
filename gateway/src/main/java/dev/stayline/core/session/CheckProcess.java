package dev.stayline.core.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.process.Exit;
import dev.stayline.ground.process.OutputReader;
import dev.stayline.ground.process.Spool;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.rpc.Envelope;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Makes the real process of a session's check match what {@code Checks} wants. For the session's
 * mailbox.
 */
final class CheckProcess implements OutputReader.Lines {
  private static final int MAX_LINE_BYTES = 1 << 18;

  private record Running(String id, Spool spool, OutputReader output) {}

  private final Session session;
  private final SessionEnvironment environment;
  private final Runnable onChange;
  private @Nullable Running current;

  CheckProcess(Session session, SessionEnvironment environment, Runnable onChange) {
    this.session = session;
    this.environment = environment;
    this.onChange = onChange;
  }

  /** Takes in one chunk of output, or the exit. Says whether there may be more at once. */
  boolean follow() throws IOException {
    SessionCheckpoint.CheckRun wanted = session.isHalted() ? null : session.checkpoint().checkRun;
    if (current != null && (wanted == null || !wanted.processId().equals(current.id()))) {
      end();
    }
    if (wanted == null) {
      return false;
    }
    if (current == null) {
      start(wanted);
      return true;
    }
    // Asked first: once there is an exit, output that is drained stays drained.
    Exit exit = current.spool().exit();
    OutputReader.Progress progress = current.output().advance(this);
    current.spool().memory().handOver().run();
    current.spool().reclaim(current.output().spentUpTo(current.output().offset()), 0);
    if (progress != OutputReader.Progress.DRAINED
        || exit == null
        || !current.output().finish(this)) {
      return progress == OutputReader.Progress.READ;
    }
    String id = current.id();
    environment.processes().guardsOf(id).stream()
        .flatMap(guards -> environment.sandboxes().sweep(id, guards, true, true).stream())
        .forEach(finding -> session.ledger().notice(finding.describe()));
    end();
    session.parts().tasks.checks().exited(exit.code(), exit.stderr());
    session.proceed();
    return true;
  }

  private void start(SessionCheckpoint.CheckRun run) {
    String id = run.processId();
    try {
      Spool spool =
          environment
              .processes()
              .launchScript(
                  id,
                  session.parts().launches.ofCommand(run.script().commandLine(), id, true),
                  onChange);
      current = new Running(id, spool, new OutputReader(spool, 0, MAX_LINE_BYTES));
    } catch (IOException | StaylineException e) {
      session
          .parts()
          .tasks
          .checks()
          .couldNotStart("The check cannot be started: " + e.getMessage());
      session.proceed();
    }
  }

  @Override
  public void line(byte[] bytes, int start, int end) {
    session.parts().tasks.checks().heard(new String(bytes, start, end - start, UTF_8));
  }

  @Override
  public void skipped(long length, Envelope envelope) {
    session.parts().tasks.checks().heard(Output.GAP);
  }

  /** Ends it, with all that it has started. */
  void end() {
    if (current != null) {
      current.spool().release();
      environment.processes().clear(current.id());
      current = null;
    }
  }
}
