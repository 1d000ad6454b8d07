package dev.stayline.feature.history;

import static java.util.stream.Collectors.joining;

import dev.stayline.core.Core;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.capacity.LongRead;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.conversation.Endings;
import dev.stayline.protocol.conversation.TranscriptBuilder;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.PromptRemoved;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DigestOperations.AwaitTurn;
import dev.stayline.protocol.operation.DigestOperations.EntryKind;
import dev.stayline.protocol.operation.DigestOperations.Question;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import dev.stayline.protocol.operation.DigestOperations.TurnReport;
import dev.stayline.protocol.operation.DigestOperations.TurnStatus;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.text.Excerpt;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads transcripts and reports on turns from the journal, in steps that block. */
record TurnReports(Core core) {

  private static final int REPLY_CHARS = 8000;

  /** Bounds the work for a stretch of events that yields little text. */
  static final int MAX_EVENTS = 50_000;

  private static final long MAX_REPLY_BYTES = 4 << 20;

  static boolean startsTurn(Event event) {
    return event.type().equals("turn.started");
  }

  /**
   * Returns a read that makes the report, if the wait is over or {@code regardless} is set. Blocks,
   * briefly.
   */
  Optional<LongRead.Step<TurnReport>> report(AwaitTurn wait, boolean regardless) {
    SessionDetail session = SessionDetails.read(core.store(), wait.sessionId());
    String named = wait.submissionId() == null ? null : turnOf(session, wait.submissionId());
    boolean queued =
        session.queue().stream()
            .anyMatch(prompt -> named == null || prompt.submissionId().equals(named));
    boolean working =
        named == null
            ? session.submissionId() != null || session.goesOnByItself()
            : named.equals(session.submissionId());
    // What a bound holds back waits for a person.
    queued &= named != null || session.pause() == null;
    TurnStatus status =
        !session.pendingRequests().isEmpty() && (working || queued || named == null)
            ? TurnStatus.QUESTION
            : working ? TurnStatus.WORKING : queued ? TurnStatus.QUEUED : TurnStatus.ENDED;
    if (!regardless && !wait.isMetBy(status)) {
      return Optional.empty();
    }
    if (named != null
        && !working
        && named.equals(wait.submissionId())
        && core.store().submission(session.sessionId(), named).isEmpty()) {
      throw ErrorCode.NOT_FOUND.because(
          "This session has no prompt '%s'. Leave 'submissionId' out to wait for whatever it is doing",
          Excerpt.of(named, 128));
    }
    return Optional.of(
        new EndOfTurn(session, status, named, queued && !working ? 0 : session.lastSeq()));
  }

  /** A prompt that went into another's turn has that turn's report. */
  private String turnOf(SessionDetail session, String submissionId) {
    return session.queue().stream().anyMatch(prompt -> prompt.submissionId().equals(submissionId))
        ? submissionId
        : SessionDetails.turnSteeredBy(core.store(), session.sessionId(), submissionId)
            .orElse(submissionId);
  }

  /** Reads backwards for the last events of a turn, by default the latest. */
  private final class EndOfTurn implements LongRead.Step<TurnReport> {
    private final SessionDetail session;
    private final TurnStatus status;
    private final @Nullable String named;
    private final Deque<Event> events = new ArrayDeque<>();
    private long cursor;
    private long bytes;

    EndOfTurn(SessionDetail session, TurnStatus status, @Nullable String named, long lastSeq) {
      this.session = session;
      this.status = status;
      this.named = named;
      this.cursor = lastSeq;
    }

    @Override
    public Optional<TurnReport> take() {
      List<Event> page = core.history().newestFirst(session.sessionId(), cursor);
      cursor = 0; // Unless there are events before it.
      for (Event event : page) {
        cursor = event.seq() - 1;
        if (belongs(event)) {
          events.addFirst(event);
          bytes += event.data().length();
          if (startsTurn(event)
              || event.type().equals("prompt.removed")
              || bytes >= MAX_REPLY_BYTES
              || events.size() >= MAX_EVENTS) {
            cursor = 0;
            break;
          }
        }
      }
      return cursor > 0
          ? Optional.empty()
          : Optional.of(describe(session, status, named, List.copyOf(events)));
    }

    private boolean belongs(Event event) {
      return event.submissionId() != null
          && (named != null || !session.isRewound(event.seq()))
          && (named == null
              ? !event.type().startsWith("prompt.")
              : named.equals(event.submissionId()));
    }
  }

  private static TurnReport describe(
      SessionDetail session, TurnStatus status, @Nullable String named, List<Event> events) {
    TranscriptBuilder transcript = new TranscriptBuilder(Integer.MAX_VALUE);
    events.forEach(transcript::add);
    List<TranscriptEntry> entries = transcript.entries();
    String reply =
        entries.stream()
            .filter(entry -> entry.kind() == EntryKind.AGENT && entry.subagent() == null)
            .map(TranscriptEntry::text)
            .collect(joining("\n\n"));
    EventData last = events.isEmpty() ? null : events.getLast().payload();
    TurnEnded end = last instanceof TurnEnded ended ? ended : null;
    return new TurnReport(
        status,
        events.isEmpty() ? named : events.getLast().submissionId(),
        end != null ? end.stopReason() : last instanceof PromptRemoved ? TurnReport.REMOVED : null,
        end != null && (end.error() != null || Endings.isFailure(end.stopReason()))
            ? Endings.reason(end.stopReason(), end.error())
            : null,
        Excerpt.end(reply, REPLY_CHARS),
        reply.length() > REPLY_CHARS
            || (last != null && !(last instanceof PromptRemoved) && !startsTurn(events.getFirst())),
        entries.reversed().stream()
            .filter(entry -> entry.kind() == EntryKind.TOOL)
            .map(TranscriptEntry::text)
            .findFirst()
            .orElse(null),
        status == TurnStatus.QUESTION
            ? session.pendingRequests().stream().map(TurnReports::question).toList()
            : List.of(),
        session.background(),
        status == TurnStatus.ENDED ? null : session.silentSince(),
        session.lastSeq(),
        session.pause(),
        session.check());
  }

  private static Question question(RequestOpened request) {
    return new Question(
        request.requestId(),
        request.kind(),
        request.subject(),
        request.options(),
        Json.member(request.params(), "requestedSchema"),
        Json.text(request.params(), "url"));
  }
}
