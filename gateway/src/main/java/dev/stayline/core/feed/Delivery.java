package dev.stayline.core.feed;

import dev.stayline.protocol.event.EventBatch;
import java.util.HashMap;
import java.util.Map;

/** Events on their way to subscribers, encoded once for each wire form however many there are. */
public final class Delivery {
  /** A wire form. It is the key of the cache, so connections that share a form need equal ones. */
  public interface Encoding<T> {
    T encode(String sessionId, EventBatch events);
  }

  private final String sessionId;
  private final EventBatch events;
  private final Map<Encoding<?>, Object> encoded = new HashMap<>(2);

  public Delivery(String sessionId, EventBatch events) {
    this.sessionId = sessionId;
    this.events = events;
  }

  public EventBatch events() {
    return events;
  }

  /** Returns the shared encoding, which nobody may change. */
  @SuppressWarnings("unchecked")
  public synchronized <T> T as(Encoding<T> encoding) {
    return (T) encoded.computeIfAbsent(encoding, _ -> encoding.encode(sessionId, events));
  }

  /** Returns the part from {@code from} to {@code to} inclusive. */
  public Delivery slice(long from, long to) {
    return from <= events.firstSeq() && to >= events.lastSeq()
        ? this
        : new Delivery(sessionId, events.slice(from, to));
  }
}
