package dev.stayline.feature.workspace.review;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.joining;

import dev.stayline.core.Core;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.workspace.FileReads;
import dev.stayline.feature.workspace.FileWork;
import dev.stayline.feature.workspace.Workspace;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ReviewOperations;
import dev.stayline.protocol.operation.ReviewOperations.AddComment;
import dev.stayline.protocol.operation.ReviewOperations.MarkSeen;
import dev.stayline.protocol.operation.ReviewOperations.RemoveComment;
import dev.stayline.protocol.operation.ReviewOperations.Review;
import dev.stayline.protocol.operation.ReviewOperations.ReviewComment;
import dev.stayline.protocol.operation.ReviewOperations.SendReview;
import dev.stayline.protocol.operation.TurnOperations.PromptStored;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.ReadFile;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.OneLine;
import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The handlers of the operations on reviews. */
public record ReviewHandlers(Core core, FileWork files) {
  private static final int MAX_COMMENTS = 500;
  private static final int MAX_SEEN = 10_000;
  private static final int MAX_LINE_CHARS = 500;

  public void addTo(Catalogue catalogue) {
    catalogue.add(
        ReviewOperations.GET,
        (in, call) ->
            files.read(
                call,
                new WorkspaceRef(in.sessionId(), null),
                null,
                workspace ->
                    new Review(
                        placed(in.sessionId(), workspace),
                        table().seen(in.sessionId()),
                        new ProposedMessage(core.store()).of(in.sessionId(), workspace))));
    catalogue.add(
        ReviewOperations.COMMENT,
        (in, call) ->
            files.change(
                call,
                new WorkspaceRef(in.sessionId(), null),
                in.path(),
                workspace -> comment(in, workspace, call.by())));
    catalogue.add(
        ReviewOperations.REMOVE, (in, call) -> core.work().change(call, ".", () -> remove(in)));
    catalogue.add(
        ReviewOperations.SEND,
        (in, call) ->
            files.change(
                call,
                new WorkspaceRef(in.sessionId(), null),
                ".",
                workspace -> send(in, workspace, call.by())));
    catalogue.add(
        ReviewOperations.SEEN, (in, call) -> core.work().change(call, ".", () -> markSeen(in)));
  }

  private ReviewTable table() {
    return new ReviewTable(core.store());
  }

  private None remove(RemoveComment request) {
    if (table().comments(request.sessionId()).stream()
        .noneMatch(stored -> stored.comment().commentId().equals(request.commentId()))) {
      throw ErrorCode.NOT_FOUND.because(
          "This session has no such comment; `stayline review` lists them");
    }
    return core.journal().write(table().remove(request.sessionId(), request.commentId())).join();
  }

  private None markSeen(MarkSeen request) {
    var _ = SessionDetails.place(core.store(), request.sessionId());
    if (request.id() != null && table().seen(request.sessionId()).size() >= MAX_SEEN) {
      throw ErrorCode.TOO_LARGE.because("A session keeps marks for at most %,d files", MAX_SEEN);
    }
    return core.journal()
        .write(table().markSeen(request.sessionId(), request.path(), request.id()))
        .join();
  }

  private ReviewComment comment(AddComment request, Workspace workspace, String by)
      throws IOException {
    String id = requireNonNullElseGet(request.commentId(), Ids::next);
    List<ReviewTable.Stored> all = table().comments(request.sessionId());
    Optional<ReviewComment> earlier =
        all.stream()
            .map(ReviewTable.Stored::comment)
            .filter(each -> each.commentId().equals(id))
            .findFirst();
    if (earlier.filter(each -> each.submissionId() != null).isPresent()) {
      throw ErrorCode.ALREADY_EXISTS.because(
          "That comment has been sent, and cannot be changed. Write another");
    }
    if (earlier.isEmpty() && all.size() >= MAX_COMMENTS) {
      throw ErrorCode.TOO_LARGE.because(
          "A session has at most %d comments. Delete some that have been dealt with", MAX_COMMENTS);
    }
    String path = workspace.forGit(request.path());
    boolean old = Boolean.TRUE.equals(request.old());
    int last = requireNonNullElse(request.endLine(), request.line());
    Anchor anchor = anchorOf(request, old ? List.of() : linesOf(workspace, path), last);
    ReviewComment comment =
        new ReviewComment(
            id,
            path,
            request.line(),
            last,
            old,
            String.join("\n", anchor.code()),
            request.text().strip(),
            by,
            earlier.map(ReviewComment::at).orElse(Instant.now().toString()),
            false,
            null);
    core.journal()
        .write(table().put(request.sessionId(), new ReviewTable.Stored(comment, anchor)))
        .join();
    return comment;
  }

  /** The code that a client has shown may be of an earlier turn, and lie elsewhere by now. */
  private static Anchor anchorOf(AddComment request, List<String> file, int last) {
    if (request.code() == null) {
      if (last > file.size()) {
        throw ErrorCode.INVALID_PARAMS.because(
            file.isEmpty() ? "'%s' is missing, empty or no text file" : "'%s' has only %d lines",
            request.path(),
            file.size());
      }
      return Anchor.around(file, request.line(), last);
    }
    Anchor shown =
        Anchor.of(split(request.code()).stream().limit(ReviewOperations.MAX_LINES).toList());
    Anchor.Place place = shown.findIn(file, request.line());
    return place.intact() ? Anchor.around(file, place.first(), place.last()) : shown;
  }

  /** Git ends a line at a line feed alone. */
  private static List<String> split(String text) {
    return Stream.of(text.split("\r?\n", -1))
        .map(line ->
            line.codePoints()
                .limit(MAX_LINE_CHARS)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString())
        .toList();
  }

  /** A file that is gone or binary has none. */
  private static List<String> linesOf(Workspace workspace, String path) {
    try {
      String text =
          FileReads.read(
                  workspace,
                  new ReadFile(null, null, path, null, WorkspaceOperations.MAX_READ_BYTES, null))
              .text();
      return text == null || text.isEmpty() ? List.of() : split(text.replaceFirst("\r?\n\\z", ""));
    } catch (IOException | StaylineException unreadable) {
      return List.of();
    }
  }

  /** Returns the comments, each at the lines where its code is now. */
  private List<ReviewComment> placed(String sessionId, Workspace workspace) {
    Map<String, List<String>> texts = new HashMap<>();
    return table().comments(sessionId).stream()
        .map(stored -> {
          ReviewComment was = stored.comment();
          if (was.old()) {
            return was;
          }
          Anchor.Place now =
              stored
                  .anchor()
                  .findIn(
                      texts.computeIfAbsent(was.path(), path -> linesOf(workspace, path)),
                      was.line());
          return was.movedTo(now.first(), now.last(), !now.intact());
        })
        .toList();
  }

  /**
   * The prompt's id comes from the comments unless one is given, so that two devices, or a retry
   * after a kill, send them once.
   */
  private PromptStored send(SendReview request, Workspace workspace, String by) {
    String sessionId = request.sessionId();
    List<ReviewComment> due =
        placed(sessionId, workspace).stream()
            .filter(comment ->
                comment.submissionId() == null
                    || comment.submissionId().equals(request.submissionId()))
            .sorted(Comparator.comparing(ReviewComment::path).thenComparingInt(ReviewComment::line))
            .toList();
    if (due.isEmpty()) {
      throw ErrorCode.NOT_FOUND.because("There is no comment that the agent has not had");
    }
    Set<String> ids =
        due.stream().map(ReviewComment::commentId).collect(Collectors.toCollection(TreeSet::new));
    String submissionId =
        requireNonNullElse(
            request.submissionId(),
            "review-"
                + Chain.hash(
                        Json.bytes(List.of(ids, due.stream().map(ReviewComment::text).toList())))
                    .substring(0, 16));
    String opening =
        request.text() == null || request.text().isBlank()
            ? "Please deal with my comments on your changes."
            : request.text().strip();
    PromptStored stored =
        core.sessions()
            .prompt(
                new SendPrompt(
                    sessionId,
                    opening + due.stream().map(ReviewHandlers::inPrompt).collect(joining()),
                    null,
                    submissionId),
                by)
            .join();
    Write[] marks =
        table().comments(sessionId).stream()
            .filter(each -> ids.contains(each.comment().commentId()))
            .map(each ->
                table()
                    .put(
                        sessionId,
                        new ReviewTable.Stored(each.comment().sentIn(submissionId), each.anchor())))
            .toArray(Write[]::new);
    core.journal().write(Write.together(marks)).join();
    return stored;
  }

  private static String inPrompt(ReviewComment comment) {
    return "\n\n%s:%d%s%s\n%s\n%s"
        .formatted(
            OneLine.of(comment.path()),
            comment.line(),
            comment.endLine() > comment.line() ? "-" + comment.endLine() : "",
            comment.old()
                ? " (lines that were removed)"
                : comment.outdated() ? " (these lines have changed since)" : "",
            Content.fenced(comment.code()),
            comment.text());
  }
}
