package dev.stayline.cli.files;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.display.GitWords;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.ReadChanges;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.ReviewOperations;
import dev.stayline.protocol.operation.ReviewOperations.AddComment;
import dev.stayline.protocol.operation.ReviewOperations.MarkSeen;
import dev.stayline.protocol.operation.ReviewOperations.RemoveComment;
import dev.stayline.protocol.operation.ReviewOperations.Review;
import dev.stayline.protocol.operation.ReviewOperations.ReviewComment;
import dev.stayline.protocol.operation.ReviewOperations.SeenFile;
import dev.stayline.protocol.operation.ReviewOperations.SendReview;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "review",
    description =
        "Comment on lines of a session's changes, and send the comments to its agent. With no subcommand, list them.",
    subcommands = {
      ReviewCommand.Comment.class,
      ReviewCommand.Remove.class,
      ReviewCommand.Send.class,
      ReviewCommand.Seen.class
    })
public final class ReviewCommand extends FolderCommand {
  @Override
  public Integer call() {
    String id = sessionId();
    Review review = ask(ReviewOperations.GET, new SessionRef(id));
    if (json) {
      return report(review, "");
    }
    for (FileDiff file : changesOf(this, id, null)) {
      boolean seen = review.seen().contains(new SeenFile(file.path(), contentOf(file)));
      io.say((seen ? "seen  " : "      ") + GitWords.describe(file));
    }
    for (ReviewComment comment : review.comments()) {
      io.say(
          "\n%s  %s%s%s"
              .formatted(
                  placeOf(comment),
                  comment.commentId(),
                  comment.submissionId() == null ? "" : "  sent",
                  comment.outdated() ? "  (changed since)" : ""));
      comment.code().lines().forEach(line -> io.say("  | " + line));
      comment.text().lines().forEach(line -> io.say("  " + line));
    }
    if (review.comments().isEmpty()) {
      io.note("No comments. `stayline review comment PATH:LINE TEXT` adds one.");
    }
    return DONE;
  }

  /** A worktree's are those of its branch, and any other session's those of its turns. */
  private static List<FileDiff> changesOf(
      ClientCommand command, String id, @Nullable List<String> paths) {
    return GitCommand.standingOf(command, id)
        .map(standing ->
            command.ask(
                GitOperations.DIFF, new ReadDiff(id, null, null, standing.base(), null, paths)))
        .orElseGet(() -> command.ask(GitOperations.CHANGES, new ReadChanges(id, null, null, paths)))
        .files();
  }

  private static String contentOf(FileDiff file) {
    return requireNonNullElse(file.afterId(), requireNonNullElse(file.beforeId(), "0"));
  }

  private static String placeOf(ReviewComment comment) {
    return Printable.name(comment.path())
        + ":"
        + comment.line()
        + (comment.endLine() > comment.line() ? "-" + comment.endLine() : "");
  }

  static String sentTo(String sessionId) {
    return "Sent to the agent. `stayline attach %s` follows it.".formatted(sessionId);
  }

  @Command(name = "comment", description = "Comment on a line or a range of a file as it is now.")
  static final class Comment extends FolderCommand {
    private static final Pattern PLACE = Pattern.compile("(?s)(.+):(\\d{1,9})(?:-(\\d{1,9}))?");

    @Parameters(index = "0", paramLabel = "PATH:LINE[-LINE]")
    String place = "";

    @Parameters(index = "1..*", arity = "1..*", paramLabel = "TEXT")
    List<String> words = new ArrayList<>();

    @Override
    public Integer call() {
      Matcher at = PLACE.matcher(place);
      if (!at.matches()) {
        throw new WrongUse("Give the place as PATH:LINE or PATH:LINE-LINE, such as src/cart.ts:12");
      }
      SessionDetail where = sessionToChange(givenSession());
      ReviewComment made =
          ask(
              ReviewOperations.COMMENT,
              new AddComment(
                  where.sessionId(),
                  pathIn(where, at.group(1)),
                  Integer.parseInt(at.group(2)),
                  at.group(3) == null ? null : Integer.valueOf(at.group(3)),
                  String.join(" ", words),
                  null,
                  null,
                  Ids.next()));
      return report(
          made,
          "Noted at %s. `stayline review send` sends your comments.".formatted(placeOf(made)));
    }
  }

  @Command(name = "remove", description = "Delete a comment.")
  static final class Remove extends FolderCommand {
    @Parameters(paramLabel = "ID")
    String id = "";

    @Override
    public Integer call() {
      RemoveComment removal = new RemoveComment(sessionToChange(givenSession()).sessionId(), id);
      once(ReviewOperations.REMOVE, removal);
      return report(removal, "Deleted.");
    }
  }

  @Command(
      name = "send",
      description = "Send the agent the comments that it has not had, as one prompt.")
  static final class Send extends FolderCommand {
    @Parameters(paramLabel = "TEXT", description = "What to say ahead of them.")
    List<String> words = new ArrayList<>();

    @Override
    public Integer call() {
      String id = sessionToChange(givenSession()).sessionId();
      return report(
          ask(ReviewOperations.SEND, new SendReview(id, String.join(" ", words), Ids.next())),
          sentTo(id));
    }
  }

  @Command(name = "seen", description = "Mark changed files as seen, until they change again.")
  static final class Seen extends FolderCommand {
    @Parameters(arity = "1..*", paramLabel = "PATH")
    List<String> paths = new ArrayList<>();

    @Override
    public Integer call() {
      SessionDetail where = sessionToChange(givenSession());
      List<FileDiff> files =
          changesOf(
              this, where.sessionId(), paths.stream().map(path -> pathIn(where, path)).toList());
      if (files.isEmpty()) {
        throw ErrorCode.NOT_FOUND.because("No file has changed in those paths");
      }
      for (FileDiff file : files) {
        MarkSeen mark = new MarkSeen(where.sessionId(), file.path(), contentOf(file));
        ask(ReviewOperations.SEEN, mark);
        report(mark, "Seen: " + Printable.name(file.path()));
      }
      return DONE;
    }
  }
}
