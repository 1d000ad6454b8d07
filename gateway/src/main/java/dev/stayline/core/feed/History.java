package dev.stayline.core.feed;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.capacity.LongRead;
import dev.stayline.ground.store.LostEvents;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.operation.EventOperations.EventPage;
import dev.stayline.protocol.operation.EventOperations.ReadEvents;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Reads stored events by index, a bounded amount at a time. Every method blocks. */
public record History(Store store) {
  private static final int PAGE_BYTES = 4 << 20;
  private static final int DEFAULT_PAGE_EVENTS = 1000;
  private static final int MAX_PAGE_EVENTS = 10_000;

  /** How far a page without a limit may grow, to end on a whole message. */
  private static final int GROWN_PAGE_EVENTS = 5000;

  private static final int CATCH_UP_BYTES = 128 << 10;

  /**
   * Returns a page that ends on a whole message. It is cut short at 4 MiB, but never to nothing.
   */
  public EventPage page(ReadEvents request) {
    String id = request.sessionId();
    long lastSeq =
        store.session(id).orElseThrow(() -> StoredSession.notFound(id)).row().summary().lastSeq();
    int limit =
        Math.clamp(requireNonNullElse(request.limit(), DEFAULT_PAGE_EVENTS), 1, MAX_PAGE_EVENTS);
    int max = request.limit() == null ? GROWN_PAGE_EVENTS : limit;
    if (request.before() != null) {
      List<Event> events = pageUpTo(id, Math.min(request.before() - 1, lastSeq), limit, max);
      return new EventPage(events, !events.isEmpty() && events.getFirst().seq() > 1);
    }
    long after = requireNonNullElse(request.after(), 0L);
    LostEvents.requireNotLost(store, id, after, lastSeq);
    List<Event> events =
        whole(after, limit, max, (seq, count, bytes) -> after(id, seq, lastSeq, count, bytes));
    return new EventPage(events, !events.isEmpty() && events.getLast().seq() < lastSeq);
  }

  /** Returns the events that lead up to {@code lastSeq}, with tool calls in their latest form. */
  public List<Event> recent(String sessionId, long lastSeq) {
    return ToolCallFolding.fold(
        pageUpTo(sessionId, lastSeq, DEFAULT_PAGE_EVENTS, GROWN_PAGE_EVENTS));
  }

  /** Returns a page of the events that lead up to {@code lastSeq}, newest first. */
  public List<Event> newestFirst(String sessionId, long lastSeq) {
    return backward(sessionId, lastSeq, DEFAULT_PAGE_EVENTS, PAGE_BYTES).reversed();
  }

  /** Reads the events beyond one, forwards or backwards. */
  private interface Reader {
    List<Event> past(long seq, int limit, int maxBytes);
  }

  private List<Event> pageUpTo(String id, long to, int limit, int max) {
    Reader earlier = (seq, count, bytes) -> backward(id, seq - 1, count, bytes).reversed();
    return whole(to + 1, limit, max, earlier).reversed();
  }

  private static List<Event> whole(long start, int limit, int max, Reader reader) {
    List<Event> page = reader.past(start, limit, PAGE_BYTES);
    int room = PAGE_BYTES - page.stream().mapToInt(event -> event.data().length()).sum();
    return page.size() < limit || max == 1 || room <= 0
        ? page
        : PageEnd.onWholeMessage(
            page, max, count -> reader.past(page.getLast().seq(), count, room));
  }

  private List<Event> after(String id, long after, long lastSeq, int limit, int maxBytes) {
    List<Event> events = new ArrayList<>();
    // It takes more than one round only where the numbers jump.
    for (long cursor = after, bytes = 0;
        cursor < lastSeq && events.size() < limit && bytes < maxBytes; ) {
      long to = Math.min(cursor + limit - events.size(), lastSeq);
      EventBatch batch = forward(id, cursor + 1, to, (int) (maxBytes - bytes));
      events.addAll(batch.events());
      bytes += batch.lines().length;
      cursor = batch.lastSeq();
    }
    return events;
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
              ? List.of(batchWith(sessionId, batch.lastSeq() + 1).slice(batch.lastSeq() + 1, to))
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

  private List<Event> backward(String sessionId, long to, int limit, int maxBytes) {
    Deque<EventBatch> batches = new ArrayDeque<>();
    for (long next = to, left = limit, bytes = 0; next >= 1 && left > 0 && bytes < maxBytes; ) {
      EventBatch batch = batchWith(sessionId, next).slice(next - left + 1, next);
      // Otherwise it is a jump that ends beyond what is wanted.
      if (batch.lastSeq() == next) {
        batches.addFirst(batch);
        left -= batch.size();
        bytes += batch.lines().length;
      }
      next = batch.firstSeq() - 1;
    }
    return batches.stream().flatMap(batch -> batch.events().stream()).toList();
  }

  private EventBatch batchWith(String sessionId, long seq) {
    EventBatch batch =
        store
            .batchWith(sessionId, seq)
            .orElseThrow(() ->
                store.session(sessionId).isEmpty()
                    ? StoredSession.notFound(sessionId)
                    : missing(sessionId, seq));
    LongRead.countRead(batch.lines().length);
    return batch;
  }

  private static StoreException missing(String sessionId, long seq) {
    return new StoreException("event %d of session %s is missing".formatted(seq, sessionId), null);
  }
}
