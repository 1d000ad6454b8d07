package dev.stayline.core.session.task;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.session.state.Deadlines;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.Script;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.TaskCheck;
import dev.stayline.protocol.operation.TaskCheck.CheckState;
import dev.stayline.protocol.text.Durations;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a task's check after each finished turn, and sends a failure back to the agent. The command
 * runs beside the agent, in a {@code CheckProcess}. One that a gateway's end cuts short is run
 * again.
 */
public final class Checks {
  private static final int DEFAULT_FIXES = 3;
  private static final long LOOK_EVERY_MILLIS = 1000;

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Pauses pauses;
  private final SessionEnvironment environment;

  /** When this gateway began the run, by the steady clock. */
  private @Nullable Long beganMillis;

  Checks(
      SessionCheckpoint checkpoint, Ledger ledger, Pauses pauses, SessionEnvironment environment) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.pauses = pauses;
    this.environment = environment;
  }

  /** Call it after a turn that the agent has finished. */
  void turnFinished() {
    Set<String> revoked = environment.policy().revokedDevices();
    checkpoint.allowances().stream()
        .filter(allowance -> !revoked.contains(allowance.by))
        .flatMap(allowance -> Stream.ofNullable(allowance.check))
        .findFirst()
        .ifPresent(command ->
            checkpoint.check = new TaskCheck(command, CheckState.RUNNING, checkpoint.task.fixes));
  }

  /** What the check writes is not the turn's, so it waits for the turn's changes to be recorded. */
  void advance() {
    if (checkpoint.checkRun != null && beganMillis == null) {
      end(null, "The gateway has started again, and so does this check.\n", null);
    }
    if (checkpoint.isChecking() && checkpoint.checkRun == null && checkpoint.unsurveyed == null) {
      String command = requireNonNull(checkpoint.check).command();
      checkpoint.checkRun =
          new SessionCheckpoint.CheckRun(environment.ids().get(), Script.of(command));
      beganMillis = environment.time().steadyMillis();
      ledger.add(new EventData.ScriptStarted(TaskCheck.SCRIPT, command));
    }
    if (isOverdue()) {
      exited(
          null,
          "The check was stopped after %s (check_within).\n"
              .formatted(
                  Durations.inWords(
                      Duration.ofMillis(environment.limits().millis(Limit.CHECK_WITHIN)))));
    }
  }

  boolean isOverdue() {
    return checkpoint.checkRun != null
        && beganMillis != null
        && environment.time().steadyMillis() - beganMillis
            >= environment.limits().millis(Limit.CHECK_WITHIN);
  }

  long deadline() {
    return checkpoint.checkRun == null
        ? Deadlines.NEVER
        : environment.time().steadyMillis() + LOOK_EVERY_MILLIS;
  }

  public void heard(String line) {
    SessionCheckpoint.CheckRun run = requireNonNull(checkpoint.checkRun);
    checkpoint.checkRun =
        new SessionCheckpoint.CheckRun(run.processId(), run.script().after(line, ledger));
    ledger.checkpointMayHaveChanged();
  }

  public void exited(@Nullable Integer code, String remark) {
    end(code, remark, null);
    conclude(code != null && code == 0 ? CheckState.PASSED : CheckState.FAILED);
    int most =
        checkpoint.allowances().stream()
            .flatMap(allowance -> Stream.ofNullable(allowance.bounds.fixes()))
            .findFirst()
            .orElse(DEFAULT_FIXES);
    if (hasFailed() && checkpoint.task.fixes < most) {
      checkpoint.task.fixes++;
      pauses.sendNext(fixPrompt());
    } else {
      holdQueueIfFailed();
    }
  }

  /** No change that the agent makes would mend this. */
  public void couldNotStart(String why) {
    end(null, why + "\n", null);
    conclude(CheckState.FAILED);
    holdQueueIfFailed();
  }

  /** The next prompt would build on the failure, and take its place in the inbox. */
  private void holdQueueIfFailed() {
    if (hasFailed() && !checkpoint.queue.isEmpty()) {
      pauses.awaitPerson("The check still fails, so the queued prompts wait.", fixPrompt());
    }
  }

  /** Says whether there was one under way. */
  boolean stop(@Nullable String by) {
    if (!checkpoint.isChecking()) {
      return false;
    }
    if (checkpoint.checkRun != null) {
      end(null, "", by);
    }
    conclude(CheckState.STOPPED);
    return true;
  }

  /** For when the work that was checked has changed. */
  public void forget() {
    stop(null);
    checkpoint.check = null;
    checkpoint.checkOutput = null;
  }

  boolean hasFailed() {
    return checkpoint.check != null && checkpoint.check.state() == CheckState.FAILED;
  }

  String fixPrompt() {
    return "The check for this task has failed. Fix the cause, and do not weaken the check. It will be run again when you finish.\n\nThe command:\n%s\n\nThe end of its output:\n%s"
        .formatted(
            Content.fenced(requireNonNull(checkpoint.check).command()),
            Content.fenced(requireNonNullElse(checkpoint.checkOutput, "").stripTrailing()));
  }

  private void end(@Nullable Integer code, String remark, @Nullable String by) {
    String output = requireNonNull(checkpoint.checkRun).script().finish(remark, ledger);
    checkpoint.checkOutput =
        code != null && code == 0
            ? null
            : output + (code == null ? "" : "(exit status %d)".formatted(code));
    checkpoint.checkRun = null;
    ledger.add(new EventData.ScriptEnded(TaskCheck.SCRIPT, code), by);
  }

  private void conclude(CheckState state) {
    checkpoint.check = requireNonNull(checkpoint.check).in(state);
    checkpoint.unread = true;
  }
}
