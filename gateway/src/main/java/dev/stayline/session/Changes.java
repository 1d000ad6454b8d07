package dev.stayline.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.TurnChanges;
import dev.stayline.protocol.operation.GitOperations.ReadChanges;
import dev.stayline.protocol.operation.None;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Records what each turn changed. The folder is surveyed before the agent gets a prompt and after
 * the turn has ended, one survey at a time. What is wanted is in the facts, so one that a crash cut
 * short is simply made again.
 */
final class Changes {
  /** Turns are indexed beside submissions. No submission id has a slash. */
  private static final String INDEX = "changes/";

  private final String sessionId;
  private final Facts facts;
  private final Ledger ledger;
  private final Folders folders;
  private final List<CompletableFuture<None>> untilSettled = new ArrayList<>();
  private boolean surveying;

  private @Nullable Time time;
  private @Nullable Long backlogEndMillis;

  Changes(String sessionId, Facts facts, Ledger ledger, Folders folders, Time time) {
    this(sessionId, facts, ledger, folders);
    this.time = time;
  }

  /** The output that comes next was written with no gateway reading, and by this time. */
  void readingBacklogFrom(long lastOutputMillis) {
    backlogEndMillis = lastOutputMillis;
  }

  void caughtUp() {
    backlogEndMillis = null;
  }

  long happenedAt() {
    return backlogEndMillis != null ? backlogEndMillis : requireNonNull(time).wallMillis();
  }

  Changes(String sessionId, Facts facts, Ledger ledger, Folders folders) {
    this.sessionId = sessionId;
    this.facts = facts;
    this.ledger = ledger;
    this.folders = folders;
  }

  /** Says whether a prompt has to wait for a survey. */
  boolean holdsBack(Facts.Turn turn) {
    turn.awaitsSurvey = !turn.surveyed && facts.place != null && folders.isTracked(facts.place);
    return turn.awaitsSurvey;
  }

  void turnEnded(Facts.Turn turn) {
    facts.lastTurnId = turn.submissionId;
    // A turn that the agent began by itself had no survey, and one that is still due will cover it.
    String before = turn.surveyed ? turn.before : facts.lastTree;
    if (turn.delivered && before != null && facts.unsurveyed == null) {
      facts.unsurveyed = new Facts.EndedTurn(turn.submissionId, before);
    }
  }

  void forgetSnapshots() {
    facts.firstTree = null;
    facts.lastTree = null;
    facts.unsurveyed = null;
    if (facts.turn != null) {
      facts.turn.before = null;
    }
  }

  boolean isSurveying() {
    return surveying;
  }

  /** Starts a survey if one is due. Its result is a step, to be run on the session's thread. */
  Optional<CompletableFuture<Runnable>> startSurvey() {
    Facts.EndedTurn ended = facts.unsurveyed;
    Facts.Turn turn = facts.turn;
    if (surveying
        || facts.place == null
        || (ended == null && (turn == null || !turn.awaitsSurvey))) {
      return Optional.empty();
    }
    surveying = true;
    return Optional.of(
        folders
            .survey(sessionId, facts.place, ended == null ? null : ended.before())
            .handle((survey, failure) ->
                () -> {
                  surveying = false;
                  if (ended != null) {
                    finish(ended, survey, failure);
                  } else {
                    begin(requireNonNull(turn), survey, failure);
                  }
                }));
  }

  private void begin(
      Facts.Turn turn, Folders.@Nullable Survey survey, @Nullable Throwable failure) {
    turn.surveyed = true;
    turn.awaitsSurvey = false;
    if (survey != null) {
      turn.before = survey.tree();
      facts.lastTree = survey.tree();
      facts.firstTree = requireNonNullElse(facts.firstTree, survey.tree());
    } else if (StaylineException.in(failure)
        .filter(why -> why.is(ErrorCode.NOT_A_REPOSITORY))
        .isEmpty()) {
      record(problem(turn.submissionId, failure));
    }
  }

  private void finish(
      Facts.EndedTurn ended, Folders.@Nullable Survey survey, @Nullable Throwable failure) {
    facts.unsurveyed = null;
    if (survey == null) {
      record(problem(ended.submissionId(), failure));
    } else {
      facts.lastTree = survey.tree();
      if (!survey.changes().isEmpty()) {
        record(
            new TurnChanges(
                ended.submissionId(),
                ended.before(),
                survey.tree(),
                survey.changes(),
                survey.more(),
                null));
      }
    }
    List.copyOf(untilSettled).forEach(waiter -> waiter.complete(None.NONE));
    untilSettled.clear();
  }

  private static TurnChanges problem(String submissionId, @Nullable Throwable failure) {
    return new TurnChanges(
        submissionId,
        null,
        null,
        List.of(),
        false,
        StaylineException.in(failure)
            .map(StaylineException::failure)
            .orElseGet(
                () -> ErrorCode.INTERNAL.because("The survey failed with %s", failure).failure()));
  }

  private void record(TurnChanges changes) {
    if (ledger.submission(INDEX + changes.submissionId()).isEmpty()) {
      ledger.addSubmission(INDEX + changes.submissionId(), ledger.add(changes, null, null));
    }
  }

  /** Completes once the last turn that ended has been surveyed. */
  CompletableFuture<None> whenSettled() {
    CompletableFuture<None> settled = new CompletableFuture<>();
    if (facts.unsurveyed == null) {
      settled.complete(None.NONE);
    } else {
      untilSettled.add(settled);
    }
    return settled;
  }

  CompletableFuture<Folders.Span> span(ReadChanges request) {
    return whenSettled().thenApply(_ -> spanNow(request));
  }

  private Folders.Span spanNow(ReadChanges request) {
    Facts.Turn turn = facts.turn;
    boolean last = Boolean.TRUE.equals(request.lastTurn());
    String id =
        !last ? request.submissionId() : turn != null ? turn.submissionId : facts.lastTurnId;
    if (facts.firstTree == null
        && facts.lastTurnId != null
        && (id == null || ledger.submission(INDEX + id).isEmpty())
        && (turn == null || !turn.awaitsSurvey)) {
      throw ErrorCode.NOT_A_REPOSITORY.because(
          "No turn's changes have been recorded, since the folder was in no git repository or could not be read then. git.diff compares it with HEAD");
    }
    if (id == null) {
      return new Folders.Span(last ? null : facts.firstTree, facts.lastTree, true);
    }
    OptionalLong recorded = ledger.submission(INDEX + id);
    if (recorded.isPresent()
        && ledger.recall(recorded.getAsLong()) instanceof TurnChanges changes) {
      if (changes.error() != null) {
        throw new StaylineException(changes.error());
      }
      return new Folders.Span(changes.before(), changes.after(), false);
    }
    if (turn != null && turn.submissionId.equals(id)) {
      return new Folders.Span(
          turn.surveyed || !turn.delivered ? turn.before : facts.lastTree, null, true);
    }
    if (!last && ledger.submission(id).isEmpty()) {
      throw ErrorCode.NOT_FOUND.because("This session has no turn '%s'", Content.excerpt(id, 128));
    }
    return new Folders.Span(null, null, false);
  }
}
