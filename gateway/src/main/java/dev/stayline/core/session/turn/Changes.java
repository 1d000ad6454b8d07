package dev.stayline.core.session.turn;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.session.state.Folders;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.Marks;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.git.snapshot.Reverts;
import dev.stayline.ground.git.snapshot.SessionWork;
import dev.stayline.ground.git.snapshot.TurnRecorder;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.TurnChanges;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.Omission;
import dev.stayline.protocol.operation.GitOperations.ReadChanges;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.text.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records what each turn changed. The folder is surveyed before the agent gets a prompt and after
 * the turn has ended, one survey at a time. What is wanted is in the checkpoint, so one that a
 * crash cut short is simply made again.
 */
public final class Changes {
  private static final int LISTED_FILES = 100;
  private static final int KEPT_OMISSIONS = 20;

  /** An agent may write a file a moment before the gateway reads that it has begun a turn. */
  private static final long EARLY_WRITE_MILLIS = 2000;

  private final String sessionId;
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Folders folders;
  private final Time time;
  private final List<CompletableFuture<None>> untilSettled = new ArrayList<>();
  private boolean surveying;
  private @Nullable Runnable stopPreparing;

  /** Set while output is being read that the agent wrote with no gateway there. */
  private @Nullable LongSupplier backlogEndMillis;

  /** Whether the turn that awaits its survey ended just now, and not before this gateway began. */
  private boolean endedJustNow;

  public Changes(
      String sessionId, SessionCheckpoint checkpoint, Ledger ledger, Folders folders, Time time) {
    this.sessionId = sessionId;
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.folders = folders;
    this.time = time;
  }

  /**
   * The output that comes next was written with no gateway reading. The agent may still add to it.
   */
  public void readingBacklogFrom(LongSupplier lastOutputMillis) {
    backlogEndMillis = lastOutputMillis;
  }

  public void caughtUp() {
    backlogEndMillis = null;
  }

  /** Says whether a prompt has to wait for a survey. */
  public boolean holdsBack(OpenTurn turn) {
    turn.awaitsSurvey =
        !turn.surveyed && checkpoint.place != null && folders.isTracked(checkpoint.place);
    return turn.awaitsSurvey;
  }

  void beganByItself(OpenTurn turn) {
    turn.beganMillis = backlogEndMillis != null ? null : time.wallMillis() - EARLY_WRITE_MILLIS;
  }

  void turnEnded(OpenTurn turn) {
    checkpoint.lastTurnId = turn.submissionId;
    String before = treeBefore(turn);
    if (!turn.delivered || before == null) {
      return;
    }
    endedJustNow = backlogEndMillis == null;
    long endedMillis = backlogEndMillis != null ? backlogEndMillis.getAsLong() : time.wallMillis();
    // A survey that is still due covers a turn that the agent began by itself meanwhile.
    SessionCheckpoint.EndedTurn due = checkpoint.unsurveyed;
    checkpoint.unsurveyed =
        due == null
            ? new SessionCheckpoint.EndedTurn(
                turn.submissionId, before, turn.beganMillis, endedMillis)
            : new SessionCheckpoint.EndedTurn(
                due.submissionId(), due.before(), due.beganMillis(), endedMillis);
  }

  private @Nullable String treeBefore(OpenTurn turn) {
    return turn.surveyed || !turn.delivered ? turn.before : checkpoint.lastTree;
  }

  public void forgetSnapshots() {
    checkpoint.work = null;
    checkpoint.lastTree = null;
    checkpoint.unsurveyed = null;
    checkpoint.dueFiles = null;
    checkpoint.lastFiles = null;
    if (checkpoint.turn != null) {
      checkpoint.turn.before = null;
    }
  }

  public boolean isSurveying() {
    return surveying;
  }

  /** Starts a survey if one is due. Its result is a step, to be run on the session's thread. */
  public Optional<CompletableFuture<Runnable>> startSurvey() {
    SessionCheckpoint.EndedTurn ended = checkpoint.unsurveyed;
    OpenTurn turn = checkpoint.turn;
    if (surveying || checkpoint.place == null) {
      return Optional.empty();
    }
    if (ended != null) {
      return survey(
          folders.record(
              sessionId,
              checkpoint.place,
              new TurnRecorder.Turn(
                  ended.before(), ended.beganMillis(), endedJustNow ? null : ended.endedMillis()),
              requireNonNullElse(checkpoint.work, SessionWork.none(ended.before()))),
          (recorded, failure) -> finish(ended, recorded, failure));
    }
    SessionCheckpoint.DueFiles due = checkpoint.dueFiles;
    if (due != null && !ledger.hasSaved(checkpoint.lastRewindSeq)) {
      return Optional.empty();
    }
    if (due != null) {
      return survey(
          folders.revert(
              sessionId,
              checkpoint.place,
              new Reverts.Step(due.before(), due.after()),
              requireNonNullElse(checkpoint.work, SessionWork.none(due.before()))),
          this::reverted);
    }
    if (turn != null && turn.awaitsSurvey && canTakePrompt()) {
      PinnedFolder place = checkpoint.place;
      return survey(
          checkpoint.title == null || checkpoint.hasContext
              ? folders.snapshot(sessionId, place)
              : folders
                  .titled(sessionId, checkpoint.title)
                  .thenCompose(_ -> folders.snapshot(sessionId, place)),
          (files, failure) -> begin(turn, files, failure));
    }
    return Optional.empty();
  }

  private <T> Optional<CompletableFuture<Runnable>> survey(
      CompletableFuture<T> result, BiConsumer<@Nullable T, @Nullable Throwable> take) {
    surveying = true;
    return Optional.of(
        result.handle((value, failure) ->
            () -> {
              surveying = false;
              take.accept(value, failure);
            }));
  }

  /** Has the next snapshot taken ahead for as long as the agent waits for a prompt. */
  public void review() {
    PinnedFolder place = checkpoint.place;
    if (place == null
        || checkpoint.turn != null
        || checkpoint.raw != null
        || !isSettled()
        || !canTakePrompt()) {
      release();
    } else if (stopPreparing == null) {
      stopPreparing =
          folders.isTracked(place) ? folders.prepareForPrompt(sessionId, place) : () -> {};
    }
  }

  /** Ends the work in the background. */
  public void release() {
    if (stopPreparing != null) {
      stopPreparing.run();
      stopPreparing = null;
    }
  }

  private boolean isSettled() {
    return checkpoint.unsurveyed == null && checkpoint.dueFiles == null;
  }

  private boolean canTakePrompt() {
    return checkpoint.process != null && checkpoint.process.ready() && !checkpoint.process.dying;
  }

  private void begin(
      OpenTurn turn, EventData.@Nullable TurnFiles files, @Nullable Throwable failure) {
    if (!canTakePrompt()) {
      return; // The prompt waits for another process, and the folder may change until then.
    }
    turn.surveyed = true;
    turn.awaitsSurvey = false;
    if (files == null) {
      if (StaylineException.in(failure)
          .filter(why -> why.is(ErrorCode.NOT_A_REPOSITORY))
          .isEmpty()) {
        recordFailure(turn.submissionId, failure);
      }
      return;
    }
    String tree = files.tree();
    if (!files.equals(checkpoint.lastFiles)
        && ledger.submission(Marks.FILES.of(turn.submissionId)).isEmpty()) {
      checkpoint.lastFiles = files;
      ledger.addSubmission(Marks.FILES.of(turn.submissionId), ledger.add(files, null, null));
    }
    turn.before = tree;
    checkpoint.lastTree = tree;
    if (checkpoint.work == null) {
      checkpoint.work = SessionWork.none(tree);
      if (checkpoint.hasContext && checkpoint.lastTurnId != null) {
        checkpoint.recordedFromSeq = ledger.submission(turn.submissionId).orElse(0);
        omit(
            List.of(
                new Omission(".", "The changes of this session's first turns were not recorded.")));
      }
    }
  }

  private void finish(
      SessionCheckpoint.EndedTurn ended,
      Folders.@Nullable Recorded recorded,
      @Nullable Throwable failure) {
    checkpoint.unsurveyed = null;
    if (recorded == null) {
      recordFailure(ended.submissionId(), failure);
    } else {
      checkpoint.lastTree = recorded.tree();
      checkpoint.work = recorded.work();
      Diff diff = recorded.diff();
      omit(diff.omitted());
      // A queued prompt's task may have begun since.
      if (checkpoint.turn == null || EventData.BY_GATEWAY.equals(checkpoint.turn.by)) {
        checkpoint.task.changed(diff.files());
      }
      if (!diff.files().isEmpty() || !diff.omitted().isEmpty()) {
        record(
            new TurnChanges(
                ended.submissionId(),
                recorded.before(),
                recorded.after(),
                diff.files().stream().limit(LISTED_FILES).toList(),
                diff.truncated() || diff.files().size() > LISTED_FILES,
                null,
                diff.omitted().isEmpty()
                    ? null
                    : diff.omitted().stream().limit(LISTED_FILES).toList()));
      }
    }
    releaseIfSettled();
  }

  private void reverted(Folders.@Nullable Reverted done, @Nullable Throwable failure) {
    if (failure != null && StaylineException.unwrapped(failure) instanceof CancellationException) {
      surveying = true; // The gateway is stopping, and the next one finishes it.
      return;
    }
    checkpoint.dueFiles = null;
    if (done == null) {
      ledger.notice(
          "The rewind could not change all its files. %s. Once that is mended, undo the rewind and rewind again."
              .formatted(
                  StaylineException.in(failure)
                      .map(Throwable::getMessage)
                      .orElse("It failed with " + failure)));
    } else {
      checkpoint.lastTree = done.tree();
      checkpoint.work = done.work();
      if (!done.left().isEmpty()) {
        ledger.notice(
            "The rewind has left %s alone, which changed while it was under way."
                .formatted(FileNames.of(done.left())));
      }
    }
    releaseIfSettled();
  }

  private void releaseIfSettled() {
    if (isSettled()) {
      List.copyOf(untilSettled).forEach(waiter -> waiter.complete(None.NONE));
      untilSettled.clear();
    }
  }

  private void recordFailure(String submissionId, @Nullable Throwable failure) {
    Failure why =
        StaylineException.in(failure)
            .map(StaylineException::failure)
            .orElseGet(
                () -> ErrorCode.INTERNAL.because("The survey failed with %s", failure).failure());
    record(new TurnChanges(submissionId, null, null, List.of(), false, why, null));
    omit(List.of(new Omission(".", "The changes of a turn could not be recorded.")));
  }

  private void omit(List<Omission> more) {
    List<Omission> all =
        Stream.concat(checkpoint.omitted.stream(), more.stream()).distinct().toList();
    checkpoint.omitted =
        List.copyOf(all.subList(Math.max(0, all.size() - KEPT_OMISSIONS), all.size()));
  }

  private void record(TurnChanges changes) {
    if (ledger.submission(Marks.CHANGES.of(changes.submissionId())).isEmpty()) {
      ledger.addSubmission(
          Marks.CHANGES.of(changes.submissionId()), ledger.add(changes, null, null));
    }
  }

  /**
   * Completes once the last turn that ended has been surveyed, and a rewind has changed its files.
   */
  public CompletableFuture<None> whenSettled() {
    CompletableFuture<None> settled = new CompletableFuture<>();
    untilSettled.add(settled);
    releaseIfSettled();
    return settled;
  }

  /** As {@link #whenSettled}, but not for a rewind, which has no time limit. */
  public CompletableFuture<None> whenSurveyed() {
    return checkpoint.unsurveyed == null
        ? CompletableFuture.completedFuture(None.NONE)
        : whenSettled();
  }

  public CompletableFuture<Folders.Span> span(ReadChanges request) {
    return whenSettled().thenApply(_ -> spanNow(request));
  }

  private Folders.Span spanNow(ReadChanges request) {
    OpenTurn turn = checkpoint.turn;
    boolean last = Boolean.TRUE.equals(request.lastTurn());
    String id =
        !last ? request.submissionId() : turn != null ? turn.submissionId : checkpoint.lastTurnId;
    OptionalLong recorded =
        id == null ? OptionalLong.empty() : ledger.submission(Marks.CHANGES.of(id));
    if (recorded.isPresent()
        && ledger.recall(recorded.getAsLong()) instanceof TurnChanges changes) {
      return spanOf(changes);
    }
    boolean anyTurnRan = turn == null ? checkpoint.lastTurnId != null : turn.delivered;
    if (checkpoint.work == null && anyTurnRan) {
      throw notRecorded("No turn's changes have been recorded");
    }
    String before = turn == null ? null : treeBefore(turn);
    TurnRecorder.Turn running =
        turn == null || before == null
            ? null
            : new TurnRecorder.Turn(before, turn.beganMillis, null);
    if (id == null) {
      return last
          ? Folders.Span.NOTHING
          : new Folders.Span(checkpoint.work, running, checkpoint.omitted);
    }
    if (running != null && id.equals(requireNonNull(turn).submissionId)) {
      return new Folders.Span(SessionWork.none(running.before()), running, List.of());
    }
    OptionalLong submitted = ledger.submission(id);
    if (!last && submitted.isEmpty() && !id.equals(checkpoint.lastTurnId)) {
      throw ErrorCode.NOT_FOUND.because("This session has no turn '%s'", Excerpt.of(id, 128));
    }
    if (submitted.orElse(Long.MAX_VALUE) < checkpoint.recordedFromSeq) {
      throw notRecorded("That turn's changes were not recorded");
    }
    return Folders.Span.NOTHING;
  }

  private static Folders.Span spanOf(TurnChanges changes) {
    if (changes.error() != null) {
      throw new StaylineException(changes.error());
    }
    return new Folders.Span(
        new SessionWork(requireNonNull(changes.before()), requireNonNull(changes.after()), null),
        null,
        requireNonNullElse(changes.omitted(), List.of()));
  }

  private static StaylineException notRecorded(String what) {
    return ErrorCode.NOT_A_REPOSITORY.because(
        "%s, since the folder was in no git repository or could not be read then. git.diff compares it with HEAD",
        what);
  }
}
