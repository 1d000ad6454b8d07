package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations.PromptStored;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on a review of a session's changes, which every device shares. */
@OperationGroup.Listed(as = "review")
public final class ReviewOperations implements OperationGroup {
  public static final Operation<SessionRef, Review> GET =
      new Operation<>(
              "review.get",
              Role.DRIVER,
              SessionRef.class,
              Review.class,
              "Gives the comments, each at the lines where its code is now, the files that have been seen, and a proposed commit message.")
          .withoutControl();
  public static final Operation<AddComment, ReviewComment> COMMENT =
      new Operation<>(
              "review.comment",
              Role.DRIVER,
              AddComment.class,
              ReviewComment.class,
              "Comments on the lines from `line` to `endLine` of a file. With the `commentId` of one that has not been sent, it replaces that.")
          .withoutControl();
  public static final Operation<RemoveComment, None> REMOVE =
      new Operation<>(
              "review.remove", Role.DRIVER, RemoveComment.class, None.class, "Deletes a comment.")
          .withoutControl();
  public static final Operation<SendReview, PromptStored> SEND =
      new Operation<>(
          "review.send",
          Role.DRIVER,
          SendReview.class,
          PromptStored.class,
          "Sends the agent the comments that it has not had, as one prompt with their places and code, and with `text` ahead of them.");
  public static final Operation<MarkSeen, None> SEEN =
      new Operation<>(
              "review.seen",
              Role.DRIVER,
              MarkSeen.class,
              None.class,
              "Marks a file as seen while it has the content `id`, which is a diff's `afterId` or, for a deleted file, its `beforeId`. With no `id`, it clears the mark.")
          .withoutControl();

  public static final int MAX_TEXT = 10_000;
  public static final int MAX_LINES = 200;

  private ReviewOperations() {}

  public record Review(List<ReviewComment> comments, List<SeenFile> seen, String message) {}

  /**
   * A comment.
   *
   * @param old true if it is on lines that were removed, which are counted as they were
   * @param code the lines as they were when it was written
   * @param outdated whether those lines have changed since, so that it stands where they were
   * @param submissionId the prompt in which the agent has had it
   */
  public record ReviewComment(
      String commentId,
      String path,
      int line,
      int endLine,
      boolean old,
      String code,
      String text,
      String by,
      String at,
      boolean outdated,
      @Nullable String submissionId) {
    public ReviewComment movedTo(int first, int last, boolean changed) {
      return new ReviewComment(
          commentId, path, first, last, old, code, text, by, at, changed, submissionId);
    }

    public ReviewComment sentIn(String prompt) {
      return new ReviewComment(
          commentId, path, line, endLine, old, code, text, by, at, outdated, prompt);
    }
  }

  public record SeenFile(String path, String id) {}

  /** Without {@code code}, the lines are read from the file as it is now. */
  public record AddComment(
      String sessionId,
      String path,
      int line,
      @Nullable Integer endLine,
      String text,
      @Nullable Boolean old,
      @Nullable String code,
      @Nullable String commentId)
      implements AboutSession {
    public AddComment {
      Ids.check("commentId", commentId);
      if (line < 1 || (endLine != null && (endLine < line || endLine - line >= MAX_LINES))) {
        throw ErrorCode.INVALID_PARAMS.because(
            "Lines are counted from 1, and a comment is on 1 to %d of them", MAX_LINES);
      }
      if (text.isBlank() || text.length() > MAX_TEXT) {
        throw ErrorCode.INVALID_PARAMS.because("A comment has 1 to %,d characters", MAX_TEXT);
      }
      if (Boolean.TRUE.equals(old) && code == null) {
        throw ErrorCode.INVALID_PARAMS.because("A comment on 'old' lines needs their 'code'");
      }
    }
  }

  public record RemoveComment(String sessionId, String commentId) implements AboutSession {}

  /** With a {@code submissionId}, it is safe to repeat. */
  public record SendReview(String sessionId, @Nullable String text, @Nullable String submissionId)
      implements AboutSession {
    public SendReview {
      Ids.check("submissionId", submissionId);
    }
  }

  public record MarkSeen(String sessionId, String path, @Nullable String id)
      implements AboutSession {
    public MarkSeen {
      if (path.length() > 4096 || (id != null && !id.matches("[0-9a-f]{1,64}"))) {
        throw ErrorCode.INVALID_PARAMS.because("Give a 'path' and an 'id' from a diff");
      }
    }
  }
}
