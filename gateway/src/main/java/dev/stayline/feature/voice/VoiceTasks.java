package dev.stayline.feature.voice;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.DigestOperations.AwaitTurn;
import dev.stayline.protocol.operation.DigestOperations.Question;
import dev.stayline.protocol.operation.DigestOperations.TurnReport;
import dev.stayline.protocol.operation.DigestOperations.TurnStatus;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.text.Excerpt;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Turns each task that the voice model hands off into a prompt, once, and tells the voice model how
 * it goes. It belongs to the connection's thread.
 */
final class VoiceTasks {
  /** How much of the end of a reply is passed on. The screen has all of it. */
  private static final int RESULT_CHARS = 1500;

  private static final int PROGRESS_CHARS = 200;
  private static final int PROGRESS_SECONDS = 3;

  private final String sessionId;
  private final Catalogue catalogue;
  private final Call caller;
  private final VoiceProtocol protocol;

  private final Set<String> taken = new HashSet<>();
  private final Set<String> announcedRequests = new HashSet<>();

  /**
   * Hand-offs go through the catalogue as {@code caller}, under all of its rules. Once that is
   * withdrawn, the voice model is told nothing more. The turns go on.
   */
  VoiceTasks(Catalogue catalogue, String sessionId, Call caller, VoiceProtocol protocol) {
    this.catalogue = catalogue;
    this.sessionId = sessionId;
    this.caller = caller;
    this.protocol = protocol;
  }

  void take(String id, String task) {
    if (!taken.add(id)) {
      return;
    }
    if (task.isBlank()) {
      protocol.result(
          id,
          "The agent was given nothing, because no task came through. Ask the user to say it again.");
      return;
    }
    String submissionId = "voice-" + Ids.next();
    then(
        id,
        TurnOperations.PROMPT,
        new SendPrompt(sessionId, null, List.of(Content.spoken(task.strip())), submissionId),
        _ -> {
          protocol.progress(id, "The agent has the task.", false);
          follow(id, submissionId, false, "");
        });
  }

  private void follow(String id, String submissionId, boolean asking, String lastNews) {
    then(
        id,
        DigestOperations.WAIT,
        new AwaitTurn(sessionId, submissionId, PROGRESS_SECONDS, asking),
        report -> {
          if (report.status() == TurnStatus.ENDED) {
            protocol.result(id, resultOf(report));
            return;
          }
          report.questions().stream()
              .filter(question -> announcedRequests.add(question.requestId()))
              .forEach(question -> protocol.progress(id, describe(question), true));
          String news =
              report.status() == TurnStatus.QUEUED
                  ? "The task waits behind another."
                  : report.activity() == null
                      ? lastNews
                      : "The agent is at work on: \"%s\""
                          .formatted(Excerpt.of(report.activity(), PROGRESS_CHARS));
          if (!news.equals(lastNews)) {
            protocol.progress(id, news, false);
          }
          follow(id, submissionId, report.status() == TurnStatus.QUESTION, news);
        });
  }

  private static String describe(Question question) {
    return "The agent waits for %s, which only the user can give, on the screen. It asks: \"%s\""
        .formatted(
            question.kind() == RequestOpened.Kind.PERMISSION ? "an approval" : "an answer",
            Excerpt.of(question.text(), PROGRESS_CHARS));
  }

  private static String resultOf(TurnReport report) {
    String reply = report.reply().strip();
    String end = Excerpt.markedEnd(reply, RESULT_CHARS);
    String outcome =
        TurnEnded.END_TURN.equals(report.stopReason())
            ? "The agent has finished."
            : "The agent did not finish (%s)."
                .formatted(
                    Excerpt.of(
                        requireNonNullElse(report.error(), String.valueOf(report.stopReason())),
                        PROGRESS_CHARS));
    return end.isEmpty() ? outcome : outcome + " It said: " + end;
  }

  private <I extends Record, O extends Record> void then(
      String id, Operation<I, O> operation, I input, Consumer<O> next) {
    Call call = new Call(caller.device(), caller.connection(), caller.withdrawn());
    var _ =
        catalogue
            .call(operation, () -> input, call)
            .whenCompleteAsync(
                (value, failure) -> {
                  if (caller.withdrawn().isDone()) {
                    return;
                  }
                  if (failure == null) {
                    next.accept(value);
                  } else {
                    protocol.result(
                        id,
                        "That failed: "
                            + StaylineException.in(failure)
                                .map(StaylineException::getMessage)
                                .orElse("the gateway had a fault"));
                  }
                },
                caller.connection().peer().remote().thread());
  }
}
