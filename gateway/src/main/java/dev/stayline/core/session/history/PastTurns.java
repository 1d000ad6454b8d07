package dev.stayline.core.session.history;

import static java.util.stream.Collectors.joining;

import dev.stayline.core.session.state.Marks;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Rewound;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Reads a session's stored turns by its index, newest first and without the rewound ones. The work
 * grows with what is read, and not with the history before that. Every method blocks.
 */
public final class PastTurns {
  private static final int MARKS_AT_ONCE = 128;

  /** Of a longer turn, only the end is read. */
  private static final int MAX_EVENTS = 20_000;

  private static final int MAX_CHARS = 200_000;

  /**
   * A turn that a prompt began.
   *
   * @param end the event before which all of it lies
   * @param sent false if no agent was given its prompt
   */
  public record Turn(
      String submissionId, long seq, long end, String at, String prompt, boolean sent) {}

  private final Store store;
  private final String sessionId;
  private final SessionCheckpoint checkpoint;
  private final List<Rewound> rewound;
  private final long end;

  /** It sees the session as it was before the event {@code end}. */
  PastTurns(Store store, String sessionId, SessionCheckpoint checkpoint, long end) {
    this.store = store;
    this.sessionId = sessionId;
    this.checkpoint = checkpoint;
    this.end = end;
    rewound = Rewound.inForce(checkpoint.rewinds.stream().filter(span -> span.to() < end).toList());
  }

  public static PastTurns of(Store store, String sessionId) {
    StoredSession stored =
        store.session(sessionId).orElseThrow(() -> StoredSession.notFound(sessionId));
    return new PastTurns(
        store, sessionId, SessionCheckpoint.read(stored), stored.summary().lastSeq() + 1);
  }

  public SessionCheckpoint checkpoint() {
    return checkpoint;
  }

  public long end() {
    return end;
  }

  PastTurns untilNow() {
    return of(store, sessionId);
  }

  public PastTurns before(long seq) {
    return new PastTurns(store, sessionId, checkpoint, seq);
  }

  /** Returns the index back to an event, with what has been rewound. */
  public Stream<Store.Mark> allMarks(long from) {
    // Two marks have one event only for a steered prompt, of which a page's end may drop one.
    return Stream.iterate(
            store.marks(sessionId, from, end, MARKS_AT_ONCE),
            page -> !page.isEmpty(),
            page ->
                page.size() < MARKS_AT_ONCE
                    ? List.of()
                    : store.marks(sessionId, from, page.getLast().seq(), MARKS_AT_ONCE))
        .flatMap(List::stream);
  }

  Stream<Store.Mark> marks(long from) {
    return allMarks(from).filter(mark -> !Rewound.anyHolds(rewound, mark.seq()));
  }

  public Event event(long seq) {
    return batchWith(seq).slice(seq, seq).events().getFirst();
  }

  public Optional<Event> marked(String mark) {
    return store.submission(sessionId, mark).stream().mapToObj(this::event).findFirst();
  }

  private EventBatch batchWith(long seq) {
    return store.batchWith(sessionId, seq).orElseThrow(() -> StoredSession.notFound(sessionId));
  }

  /** Returns the event that began a turn, also one that has been rewound. */
  Optional<Event> startOf(String submissionId) {
    Event event = marked(Marks.START.of(submissionId)).or(() -> marked(submissionId)).orElse(null);
    if (event == null
        || submissionId.contains("/")
        || checkpoint.queue.stream().anyMatch(each -> each.submissionId().equals(submissionId))) {
      return Optional.empty();
    }
    if (event.type().equals("prompt.queued")) {
      // It was removed, or 0.1.0 ran it.
      event =
          read(event.seq(), end)
              .filter(each -> submissionId.equals(each.submissionId()))
              .filter(each -> each.type().matches("turn.started|prompt.removed"))
              .findFirst()
              .orElse(event);
    }
    return Optional.of(event).filter(each -> each.type().matches("turn.(started|copied)"));
  }

  /** Returns the turns back to an event. The stream reads as it goes. */
  public Stream<Turn> turns(long from) {
    Set<String> seen = new HashSet<>();
    Set<String> unsent = new HashSet<>();
    AtomicLong next = new AtomicLong(end);
    return marks(from)
        .mapMulti((mark, found) -> {
          String id = Marks.subjectOf(mark);
          if (Marks.UNSENT.has(mark)) {
            unsent.add(id);
          }
          Event start = Marks.mayLeadToTurn(mark) && seen.add(id) ? startOf(id).orElse(null) : null;
          String prompt = start == null ? null : promptOf(start);
          if (start != null
              && prompt != null
              && start.seq() < next.get()
              && !Rewound.anyHolds(rewound, start.seq())) {
            long turnEnd = endBefore(next.getAndSet(start.seq()), start.seq());
            found.accept(
                new Turn(id, start.seq(), turnEnd, start.at(), prompt, !unsent.contains(id)));
          }
        });
  }

  /** Returns the turns that an agent has been given. */
  public Stream<Turn> sentTurns() {
    return turns(0).filter(Turn::sent);
  }

  private long endBefore(long nextTurn, long start) {
    return rewound.stream()
        .map(Rewound::from)
        .filter(from -> from > start)
        .reduce(nextTurn, Math::min);
  }

  /** Returns null for work that the agent began by itself, which counts to the turn before. */
  private static @Nullable String promptOf(Event start) {
    return switch (start.payload()) {
      case EventData.TurnCopied copied -> copied.prompt();
      case TurnStarted(List<JsonNode> content) when !content.isEmpty() ->
          Output.abridged(
              content.stream().map(Content::plainText).collect(joining("\n")), MAX_CHARS);
      default -> null;
    };
  }

  /** Returns a turn in short form. */
  public EventData.TurnCopied condense(Turn turn) {
    if (event(turn.seq()).payload() instanceof EventData.TurnCopied copied) {
      return copied;
    }
    ShortTurn copy = new ShortTurn();
    long from = Math.max(turn.seq() + 1, turn.end() - MAX_EVENTS);
    if (from > turn.seq() + 1) {
      copy.add(event(turn.seq()), new SessionNotice("The start of this long turn is left out."));
    }
    read(from, turn.end()).forEach(copy::add);
    return copy.finish(false, turn.prompt());
  }

  /** Returns the events from one up to before another. The stream reads as it goes. */
  private Stream<Event> read(long from, long before) {
    return Stream.iterate(
            from < before
                ? List.of(batchWith(from).slice(from, before - 1))
                : List.<EventBatch>of(),
            batches -> !batches.isEmpty(),
            batches -> batchesAfter(batches.getLast().lastSeq(), before - 1))
        .flatMap(List::stream)
        .flatMap(batch -> batch.events().stream());
  }

  private List<EventBatch> batchesAfter(long seq, long last) {
    if (seq >= last) {
      return List.of();
    }
    List<EventBatch> small = store.smallBatchesAfter(sessionId, seq, last);
    return small.isEmpty() ? List.of(batchWith(seq + 1).slice(seq + 1, last)) : small;
  }
}
