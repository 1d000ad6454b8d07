package dev.stayline.core.session.state;

import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.snapshot.Reverts;
import dev.stayline.ground.git.snapshot.SessionWork;
import dev.stayline.ground.git.snapshot.TurnRecorder;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.Omission;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a session needs done on disk. */
public interface Folders {
  /** What a turn changed, without the patches, and its session's work with that turn in it. */
  record Recorded(String tree, String before, String after, Diff diff, SessionWork work) {}

  /** The folder after a rewind, its session's work, and the files that had to be {@code left}. */
  record Reverted(String tree, SessionWork work, List<String> left) {}

  /**
   * The changes that somebody has asked to see.
   *
   * @param work null if there is nothing to compare
   * @param running a turn to add to it, as far as that has come
   */
  record Span(
      @Nullable SessionWork work, TurnRecorder.@Nullable Turn running, List<Omission> omitted) {
    public static final Span NOTHING = new Span(null, null, List.of());
  }

  /**
   * What a session has for working in a worktree of its own.
   *
   * @param top the worktree's folder
   * @param variables for all that runs in it
   * @param warnings what went wrong while it was made
   */
  record Worktree(Path top, Map<String, String> variables, List<String> warnings) {}

  /** Where a folder is in git. It has no {@code branch} while none is checked out. */
  record Checkout(String repository, @Nullable String branch) {}

  /** It blocks only briefly. */
  default Optional<Checkout> checkoutOf(PinnedFolder place) {
    return Optional.empty();
  }

  /** It blocks only briefly, as does {@link #setupCommand}. */
  default Optional<Worktree> worktreeOf(String sessionId) {
    return Optional.empty();
  }

  /** Throws a failure that names the line if the repository's settings cannot be read. */
  default Optional<String> setupCommand(String sessionId) {
    return Optional.empty();
  }

  /** Lets a worktree's branch be named before the first prompt. It never fails. */
  default CompletableFuture<None> titled(String sessionId, String title) {
    return CompletableFuture.completedFuture(None.NONE);
  }

  /** Says whether a folder's changes can be surveyed. It blocks only briefly. */
  boolean isTracked(PinnedFolder place);

  /** Records a folder as a git tree. It completes or fails within a limit, on any thread. */
  CompletableFuture<EventData.TurnFiles> snapshot(String sessionId, PinnedFolder place);

  /** Keeps a snapshot ready in the background, until the result is run. */
  default Runnable prepareForPrompt(String sessionId, PinnedFolder place) {
    return () -> {};
  }

  /** Records what a turn has changed. It ends as a snapshot does. */
  CompletableFuture<Recorded> record(
      String sessionId, PinnedFolder place, TurnRecorder.Turn turn, SessionWork work);

  /** Changes a folder's files as a rewind has planned. It is safe to repeat, and has no limit. */
  CompletableFuture<Reverted> revert(
      String sessionId, PinnedFolder place, Reverts.Step step, SessionWork work);

  /** Saves an attachment where the agent can read it. It blocks, and is safe to repeat. */
  Path saveAttachment(String sessionId, String name, byte[] content) throws IOException;
}
