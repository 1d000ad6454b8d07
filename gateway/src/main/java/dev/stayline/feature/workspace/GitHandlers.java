package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.Sessions;
import dev.stayline.core.session.state.Folders.Span;
import dev.stayline.ground.git.Commits;
import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.change.Committer;
import dev.stayline.ground.git.change.Diffs;
import dev.stayline.ground.git.change.Discards;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.Commit;
import dev.stayline.protocol.operation.GitOperations.CommitPage;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.Discarded;
import dev.stayline.protocol.operation.GitOperations.GitStatus;
import dev.stayline.protocol.operation.GitOperations.MakeCommit;
import dev.stayline.protocol.operation.GitOperations.ReadChanges;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.GitOperations.ReadLog;
import dev.stayline.protocol.operation.GitOperations.ReadStatus;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The handlers of the operations on repositories and turns' changes. */
record GitHandlers(FileWork files, Sessions sessions, SessionDiffs diffs) {
  public void addTo(Catalogue catalogue) {
    files.addRead(catalogue, GitOperations.STATUS, _ -> null, GitHandlers::status);
    catalogue.add(GitOperations.DIFF, this::diff);
    catalogue.add(GitOperations.LOG, this::log);
    files.addRead(
        catalogue,
        GitOperations.BRANCHES,
        _ -> null,
        (workspace, _) -> Commits.branches(workspace.repository()));
    catalogue.add(
        GitOperations.COMMIT,
        (in, call) ->
            files.change(
                call, in, ".", "git.committed", Commit::id, workspace -> commit(workspace, in)));
    catalogue.add(
        GitOperations.CHANGES,
        (in, call) ->
            sessions
                .span(in)
                .thenCompose(span ->
                    files.blocking().read(call, null, () -> diffs.diff(in, span, call.device()))));
    catalogue.add(
        GitOperations.DISCARD,
        (in, call) ->
            discarding(
                call, in.sessionId(), "git.discarded", discards -> discards.discard(in.files())));
    catalogue.add(
        GitOperations.UNDISCARD,
        (in, call) ->
            discarding(
                call,
                in.sessionId(),
                "git.undiscarded",
                discards -> discards.undo(in.discardId())));
    catalogue.add(
        GitOperations.BLOB,
        (in, call) -> files.blocking().read(call, in.path(), () -> diffs.blob(in, call.device())));
  }

  private interface DiscardTask {
    Discarded run(Discards discards) throws IOException, InterruptedException;
  }

  private CompletableFuture<Discarded> discarding(
      Call call, String sessionId, String action, DiscardTask task) {
    return files.change(
        call,
        new WorkspaceRef(sessionId, null),
        ".",
        action,
        done -> FileNames.of(done.paths()),
        workspace -> task.run(diffs.discardsOf(sessionId, workspace)));
  }

  private static GitStatus status(Workspace workspace, ReadStatus request)
      throws IOException, InterruptedException {
    int limit = Math.clamp(requireNonNullElse(request.limit(), 1000), 1, 10_000);
    return workspace.visible(Status.describe(workspace.repository(), limit));
  }

  private CompletableFuture<Diff> diff(ReadDiff request, Call call) {
    requireOwnHistory(call, request.base() != null ? request.base() : request.commit());
    CompletableFuture<Span> sessionsWork =
        request.sessionId() != null && request.base() == null && Diffs.isOfWorkingFiles(request)
            ? sessions
                .span(new ReadChanges(request.sessionId(), null, null, null))
                .exceptionally(_ -> Span.NOTHING)
            : completedFuture(Span.NOTHING);
    return sessionsWork.thenCompose(
        work -> files.read(call, request, null, workspace -> diffs.diff(workspace, request, work)));
  }

  private CompletableFuture<CommitPage> log(ReadLog request, Call call) {
    requireOwnHistory(call, request.revision());
    return files.read(
        call,
        request,
        null,
        workspace ->
            Commits.log(
                workspace.repository(),
                request.revision(),
                request.path() == null ? null : workspace.forGit(request.path()),
                requireNonNullElse(request.skip(), 0),
                Math.clamp(requireNonNullElse(request.limit(), 50), 1, 200)));
  }

  private static Commit commit(Workspace workspace, MakeCommit request)
      throws IOException, InterruptedException {
    workspace.requireWritable("");
    Committer committer = new Committer(workspace.repository(), workspace::requireWritable);
    return request.files() != null
        ? committer.commitAsShown(request.message(), request.files())
        : committer.commit(request.message(), workspace.forGit(request.paths()));
  }

  /** Other branches may be other sessions' work. */
  private static void requireOwnHistory(Call call, @Nullable String revision) {
    if (call.device().sessionId() != null
        && revision != null
        && !revision.matches("HEAD(~\\d{0,6})?")) {
      throw ErrorCode.NOT_AVAILABLE.because(
          "A share link or an agent can name only HEAD, or HEAD~N");
    }
  }
}
