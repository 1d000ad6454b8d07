package dev.stayline.cli.tasks;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.SessionCommand;
import dev.stayline.cli.common.TermsOptions;
import dev.stayline.cli.display.Conditions;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.DigestOperations.AwaitTurn;
import dev.stayline.protocol.operation.DigestOperations.TurnReport;
import dev.stayline.protocol.operation.DigestOperations.TurnStatus;
import dev.stayline.protocol.operation.TaskCheck;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "wait",
    description = {
      "Wait until a session has nothing left to do, and say how it ended.",
      "The status is 0 if it finished and its check passed, 1 if not, 3 if it asks something, and 4 if the time ran out."
    })
public final class WaitCommand extends SessionCommand {
  static final int ASKS = 3;
  static final int TIMED_OUT = 4;

  private static final int LOOK_SECONDS = 5;

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "Give up after this long, such as 30m. The work goes on.")
  @Nullable String timeout;

  @Option(names = "--past-questions", description = "Go on waiting while it asks something.")
  boolean pastQuestions;

  @Override
  public Integer call() {
    long patience =
        timeout == null ? Integer.MAX_VALUE : TermsOptions.secondsOf("--timeout", timeout);
    String id = session(session).sessionId();
    long began = System.nanoTime();
    String shown = "";
    while (true) {
      long left = patience - TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began);
      AwaitTurn wait = new AwaitTurn(id, null, Math.clamp(left, 0, LOOK_SECONDS), pastQuestions);
      TurnReport report = ask(DigestOperations.WAIT, wait);
      if (wait.isMetBy(report.status()) || left <= LOOK_SECONDS) {
        return conclude(id, report, wait.isMetBy(report.status()));
      }
      String doing =
          report.pause() != null
              ? report.pause().message()
              : report.check() != null ? "Checking…" : requireNonNullElse(report.activity(), "");
      if (!doing.equals(shown) && !doing.isEmpty()) {
        io.noteIfAtTerminal(Printable.line(doing));
      }
      shown = doing;
    }
  }

  private int conclude(String id, TurnReport report, boolean over) {
    TaskCheck check = report.check();
    if (!over) {
      return end(report, TIMED_OUT, "It is still at work.");
    }
    if (report.status() == TurnStatus.QUESTION) {
      return end(
          report,
          ASKS,
          "It asks: %s\n`stayline approve %2$s` or `stayline deny %2$s` answers."
              .formatted(report.questions().getFirst().text(), id));
    }
    if (report.pause() != null) {
      return end(
          report,
          FAILED,
          "%s `stayline resume %s` goes on.".formatted(report.pause().message(), id));
    }
    if (report.stopReason() != null && !report.stopReason().equals(TurnEnded.END_TURN)) {
      return end(
          report,
          FAILED,
          report.error() == null ? "It was cancelled." : "It has failed: " + report.error());
    }
    if (!json && !report.reply().isEmpty()) {
      io.say(report.reply());
    }
    return check == null
        ? end(report, DONE, "It has finished.")
        : end(
            report,
            check.state() == TaskCheck.CheckState.PASSED ? DONE : FAILED,
            "It has finished, and its check %s.".formatted(Conditions.of(check)));
  }

  private int end(TurnReport report, int status, String sentence) {
    if (json) {
      io.json(report);
    } else {
      io.note(sentence);
    }
    return status;
  }
}
