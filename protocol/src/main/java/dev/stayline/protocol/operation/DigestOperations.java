package dev.stayline.protocol.operation;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.Operation.RunsOn;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations for a caller that follows no events, such as a script or a model. */
@OperationGroup.Listed(as = "digests")
public final class DigestOperations implements OperationGroup {
  public static final Operation<AwaitTurn, TurnReport> WAIT =
      new Operation<>(
              "session.wait",
              Role.OBSERVER,
              AwaitTurn.class,
              TurnReport.class,
              "Waits until the turn of the prompt `submissionId` has ended or, without one, until the session has nothing left to do, and so through pauses and checks. It returns early when the agent asks a question, unless `pastQuestions` is true, and after `seconds` (default 50, at most 3600). A turn that has ended is reported once its changes are recorded, which may add up to `snapshot_within`. Giving up the wait leaves the turn running.")
          .on(RunsOn.ANY_HOST)
          .waitingForEver()
          .asTool(
              ToolOffer.reading(Toolset.CORE)
                  .saying(
                      "Waits for the turn of the prompt `submissionId` to end, and returns the agent's `reply`. Without that id, it waits until the session has nothing left to do. The `status` is `ended`; or `working` or `queued` if `seconds` (default 50) ran out, so call it again; or `question` if the agent waits for an approval or an answer. Unless you have session_respond, a person must give that: tell the user, and wait again with `pastQuestions` true."))
          .openToAgents();

  public static final Operation<ReadTranscript, TranscriptPage> TRANSCRIPT =
      new Operation<>(
              "session.transcript",
              Role.OBSERVER,
              ReadTranscript.class,
              TranscriptPage.class,
              "Reads the conversation in short form, without what has been rewound: whole messages, and a line for each tool call, subagent, plan, question and turn's end. A command has its exit code, and the start and the end of its `output`. It starts at the beginning, `after` an event, or `lastTurns` turns back, and gives about `maxChars` (default 16000). While there is `more`, pass `next` as `after`.")
          .on(RunsOn.ANY_HOST)
          .asTool(ToolOffer.reading(Toolset.CORE))
          .openToAgents();

  private static final int DEFAULT_SECONDS = 50;
  private static final int MAX_SECONDS = 3600;

  private DigestOperations() {}

  public record AwaitTurn(
      String sessionId,
      @Nullable String submissionId,
      @Nullable Integer seconds,
      @Nullable Boolean pastQuestions)
      implements AboutSession {
    public AwaitTurn {
      if (seconds != null && seconds > MAX_SECONDS) {
        throw ErrorCode.INVALID_PARAMS.because("'seconds' can be at most %d", MAX_SECONDS);
      }
    }

    public int patienceSeconds() {
      return requireNonNullElse(seconds, DEFAULT_SECONDS);
    }

    public boolean isMetBy(TurnStatus status) {
      return status == TurnStatus.ENDED
          || (status == TurnStatus.QUESTION && !Boolean.TRUE.equals(pastQuestions));
    }
  }

  /** Where a prompt stands. A question may hold up a prompt that is still queued. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum TurnStatus {
    QUEUED,
    WORKING,
    QUESTION,
    ENDED
  }

  /**
   * A turn so far.
   *
   * @param stopReason that of {@code turn.ended}, or {@code removed} for a prompt that never left
   *     the queue
   * @param activity its latest tool call
   * @param reply the end of what the agent has said in the turn; {@code replyCut} says that there
   *     was more
   * @param background true while commands or subagents go on outside any turn
   * @param silentSince since when the agent has said nothing, once that has been long
   */
  public record TurnReport(
      TurnStatus status,
      @Nullable String submissionId,
      @Nullable String stopReason,
      @Nullable String error,
      String reply,
      boolean replyCut,
      @Nullable String activity,
      List<Question> questions,
      @Nullable Boolean background,
      @Nullable String silentSince,
      long lastSeq,
      @Nullable Pause pause,
      @Nullable TaskCheck check) {
    public static final String REMOVED = "removed";
  }

  /** An open request. A form has a {@code schema}, and a link to visit a {@code url}. */
  public record Question(
      String requestId,
      RequestOpened.Kind kind,
      String text,
      List<RequestOpened.Answer> options,
      @Nullable JsonNode schema,
      @Nullable String url) {}

  public record ReadTranscript(
      String sessionId,
      @Nullable Long after,
      @Nullable Integer lastTurns,
      @Nullable Integer maxChars)
      implements AboutSession {
    public ReadTranscript {
      if (lastTurns != null && (after != null || lastTurns == 0)) {
        throw ErrorCode.INVALID_PARAMS.because("Give either 'after', or 'lastTurns' of 1 or more");
      }
    }
  }

  public record TranscriptPage(List<TranscriptEntry> entries, long next, boolean more) {}

  /** What an entry of a transcript holds. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum EntryKind {
    USER,
    AGENT,
    TOOL,
    QUESTION,
    ANSWER,
    END,
    NOTICE,
    PLAN,
    SUBAGENT
  }

  /**
   * One thing that was said or done. A long message may go on in the next page.
   *
   * @param output the start and the end of what a command printed
   * @param choices the options of a question, or the fields of its form
   * @param subagent the title of the subagent that said or did it
   */
  public record TranscriptEntry(
      long seq,
      EntryKind kind,
      String text,
      @Nullable String output,
      @Nullable List<String> choices,
      @Nullable String subagent) {}
}
