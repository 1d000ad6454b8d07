package dev.stayline.feed;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.operation.EventOperations.EventPage;
import dev.stayline.protocol.operation.EventOperations.ReadEvents;
import dev.stayline.session.Sessions;
import dev.stayline.store.Store;
import dev.stayline.store.StoreException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/** Reads stored events by index, a bounded amount at a time. Every method blocks. */
public final class History {
  private static final int PAGE_BYTES = 4 << 20;
  private static final int DEFAULT_PAGE_EVENTS = 1000;
  private static final int MAX_PAGE_EVENTS = 10_000;
  private static final int SNAPSHOT_EVENTS = 1000;
  private static final int CATCH_UP_BYTES = 128 << 10;

  private final Store store;

  public History(Store store) {
    this.store = store;
  }

  /** Returns a page. It is cut short at 4 MiB, but never to nothing. */
  public EventPage page(ReadEvents request) {
    String id = request.sessionId();
    long lastSeq =
        store.session(id).orElseThrow(() -> Sessions.notFound(id)).row().summary().lastSeq();
    int limit =
        Math.clamp(requireNonNullElse(request.limit(), DEFAULT_PAGE_EVENTS), 1, MAX_PAGE_EVENTS);
    if (request.before() != null) {
      List<Event> events = backward(id, Math.min(request.before() - 1, lastSeq), limit);
      return new EventPage(events, !events.isEmpty() && events.getFirst().seq() > 1);
    }
    long after = requireNonNullElse(request.after(), 0L);
    if (after >= lastSeq) {
      return new EventPage(List.of(), false);
    }
    EventBatch batch = forward(id, after + 1, Math.min(after + limit, lastSeq), PAGE_BYTES);
    return new EventPage(batch.events(), batch.lastSeq() < lastSeq);
  }

  /** Returns the events that lead up to {@code lastSeq}, with tool calls in their latest form. */
  public List<Event> recent(String sessionId, long lastSeq) {
    return ToolCallFolding.fold(backward(sessionId, lastSeq, SNAPSHOT_EVENTS));
  }

  /** Returns the events up to {@code lastSeq}, which are read as they are needed. */
  public Stream<Event> newestFirst(String sessionId, long lastSeq) {
    return Stream.iterate(
            backward(sessionId, lastSeq, SNAPSHOT_EVENTS),
            page -> !page.isEmpty(),
            page -> backward(sessionId, page.getFirst().seq() - 1, SNAPSHOT_EVENTS))
        .flatMap(page -> page.reversed().stream());
  }

  /** Returns a modest batch that starts at {@code from} and goes no further than {@code to}. */
  public EventBatch catchUp(String sessionId, long from, long to) {
    return forward(sessionId, from, to, CATCH_UP_BYTES);
  }

  private EventBatch forward(String sessionId, long from, long to, int maxBytes) {
    EventBatch batch = batchWith(sessionId, from).slice(from, to);
    if (batch.lastSeq() == to || batch.lines().length >= maxBytes) {
      return batch;
    }
    ByteSink lines = new ByteSink(2 * batch.lines().length).add(batch.lines());
    while (batch.lastSeq() < to && lines.size() < maxBytes) {
      List<EventBatch> next =
          batch.lines().length > Store.SMALL_BATCH_BYTES
              ? List.of()
              : store.smallBatchesAfter(sessionId, batch.lastSeq(), to);
      for (EventBatch each :
          next.isEmpty()
              ? List.of(batchWith(sessionId, batch.lastSeq() + 1).slice(from, to))
              : next) {
        if (each.firstSeq() != batch.lastSeq() + 1) {
          throw missing(sessionId, batch.lastSeq() + 1);
        }
        lines.add(each.lines());
        batch = each;
      }
    }
    return new EventBatch(from, batch.lastSeq(), lines.toArray());
  }

  private List<Event> backward(String sessionId, long to, int limit) {
    long from = Math.max(1, to - limit + 1);
    Deque<EventBatch> batches = new ArrayDeque<>();
    for (long next = to, bytes = 0; next >= from && bytes < PAGE_BYTES; ) {
      EventBatch batch = batchWith(sessionId, next).slice(from, to);
      batches.addFirst(batch);
      bytes += batch.lines().length;
      next = batch.firstSeq() - 1;
    }
    return batches.stream().flatMap(batch -> batch.events().stream()).toList();
  }

  private EventBatch batchWith(String sessionId, long seq) {
    return store
        .batchWith(sessionId, seq)
        .orElseThrow(() ->
            store.session(sessionId).isEmpty()
                ? Sessions.notFound(sessionId)
                : missing(sessionId, seq));
  }

  private static StoreException missing(String sessionId, long seq) {
    return new StoreException("event %d of session %s is missing".formatted(seq, sessionId), null);
  }
}
