package dev.stayline.feature.workspace.rewind;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AboutSession;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.Guests;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.Operation.RunsOn;
import dev.stayline.protocol.operation.OperationGroup;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.TurnOperations;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations that go back to an earlier turn. */
@OperationGroup.Listed(as = "rewinds")
public final class RewindOperations implements OperationGroup {
  public static final Operation<ListTurns, TurnList> TURNS =
      new Operation<>(
              "session.turns",
              Role.OBSERVER,
              ListTurns.class,
              TurnList.class,
              "Lists the turns of the conversation, newest first, up to `limit` (default 50, at most 1000).")
          .on(RunsOn.ANY_HOST);

  public static final Operation<Rewind, RewindOutcome> REWIND =
      new Operation<>(
          "session.rewind",
          Role.DRIVER,
          Rewind.class,
          RewindOutcome.class,
          "Goes back to before a turn, with the `files` and the `conversation` unless one is false. Others' edits stay; where they are in the same lines it refuses, until `conflicts` says to `keep` or `overwrite` them. With `preview` it changes nothing, and with a preview's `version` it does only what that showed. It then sends `text` or `content`, or with `resend` that turn's own prompt.");

  public static final Operation<UndoRewind, RewindOutcome> UNDO =
      new Operation<>(
          "session.unrewind",
          Role.DRIVER,
          UndoRewind.class,
          RewindOutcome.class,
          "Goes back to before the last rewind, and so takes back any turns since. Its parameters are those of `session.rewind`.");

  public static final Operation<ForkSession, SessionDetail> FORK =
      new Operation<>(
              "session.fork",
              Role.DRIVER,
              ForkSession.class,
              SessionDetail.class,
              "Starts a session with a copy of the conversation: all that has ended, or what came before the turn `submissionId`. It works in the same folder or, with `worktree`, in a new one with the files as they were then. With a `forkId` of your choosing it is safe to repeat.")
          .openTo(Guests.NONE)
          .waitingForEver();

  private RewindOperations() {}

  public record ListTurns(String sessionId, @Nullable Integer limit) implements AboutSession {}

  /** A turn, with the start of its prompt. */
  public record ListedTurn(String submissionId, long seq, String at, String excerpt) {}

  public record TurnList(List<ListedTurn> turns) {}

  /** What becomes of an edit in the same lines as a change that is taken back. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum OnConflict {
    KEEP,
    OVERWRITE
  }

  /** What both operations take. */
  sealed interface Choices extends AboutSession {
    @Nullable Boolean preview();

    @Nullable String version();

    @Nullable OnConflict conflicts();
  }

  public record Rewind(
      String sessionId,
      String submissionId,
      @Nullable Boolean files,
      @Nullable Boolean conversation,
      @Nullable Boolean preview,
      @Nullable String version,
      @Nullable OnConflict conflicts,
      @Nullable String text,
      @Nullable List<JsonNode> content,
      @Nullable Boolean resend)
      implements Choices {
    public Rewind {
      if (Boolean.FALSE.equals(files) && Boolean.FALSE.equals(conversation)) {
        throw ErrorCode.INVALID_PARAMS.because("Rewind the files, the conversation or both");
      }
      if (TurnOperations.blocksOf(text, content) != null && Boolean.TRUE.equals(resend)) {
        throw ErrorCode.INVALID_PARAMS.because("Give a new prompt or 'resend', not both");
      }
    }

    public Rewind(String sessionId, String submissionId) {
      this(sessionId, submissionId, null, null, null, null, null, null, null, null);
    }
  }

  public record UndoRewind(
      String sessionId,
      @Nullable Boolean preview,
      @Nullable String version,
      @Nullable OnConflict conflicts)
      implements Choices {}

  /**
   * What a rewind has done, or would do.
   *
   * @param turns how many it takes back
   * @param diff from the files as they were to how it leaves them. What it cannot take back is in
   *     {@code omitted}, besides ignored files, what is staged, commits and pushes
   * @param conflicts the files in which others have changed the same lines
   * @param seq its event, unless this is a preview
   * @param submissionId of the prompt that follows it
   */
  public record RewindOutcome(
      int turns,
      Diff diff,
      List<String> conflicts,
      String version,
      @Nullable Long seq,
      @Nullable String submissionId) {}

  public record ForkSession(
      String sessionId,
      @Nullable String submissionId,
      @Nullable String agent,
      @Nullable Boolean worktree,
      @Nullable String forkId)
      implements AboutSession {
    public ForkSession {
      Ids.check("forkId", forkId);
    }
  }
}
