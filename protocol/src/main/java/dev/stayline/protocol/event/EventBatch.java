package dev.stayline.protocol.event;

import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.proof.Chain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive events of one session, as JSON lines. The same bytes are a row of the journal and a
 * delivery to subscribers. Immutable, and never empty.
 */
public final class EventBatch {
  private final long firstSeq;
  private final long lastSeq;
  private final byte[] lines;

  /** Takes ownership of {@code lines}, in which every event ends with a line feed. */
  public EventBatch(long firstSeq, long lastSeq, byte[] lines) {
    this.firstSeq = firstSeq;
    this.lastSeq = lastSeq;
    this.lines = lines;
  }

  public long firstSeq() {
    return firstSeq;
  }

  public long lastSeq() {
    return lastSeq;
  }

  /** Returns the stored bytes, which the caller must not change. */
  public byte[] lines() {
    return lines;
  }

  /** Returns the events from {@code from} to {@code to} inclusive. At least one must be here. */
  public EventBatch slice(long from, long to) {
    long first = Math.max(from, firstSeq);
    long last = Math.min(to, lastSeq);
    if (first == firstSeq && last == lastSeq) {
      return this;
    }
    int start = skipLines(0, first - firstSeq);
    return new EventBatch(
        first, last, Arrays.copyOfRange(lines, start, skipLines(start, last - first + 1)));
  }

  /** Returns the events. Each one's data is a view of this batch. */
  public List<Event> events() {
    List<Event> events = new ArrayList<>((int) (lastSeq - firstSeq + 1));
    EventLines.Reader reader = new EventLines.Reader(lines);
    for (long seq = firstSeq; seq <= lastSeq; seq++) {
      events.add(reader.next(seq));
    }
    return events;
  }

  private int skipLines(int start, long count) {
    int position = start;
    for (long skipped = 0; skipped < count; skipped++) {
      position = ByteScan.indexOf('\n', lines, position, lines.length) + 1;
    }
    return position;
  }

  /** Collects consecutive events, and moves a chain on by each. */
  public static final class Builder {
    private final ByteSink lines = new ByteSink(512);
    private final EventLines.Writer writer = new EventLines.Writer();
    private final Chain chain;
    private long firstSeq;
    private long lastSeq;

    public Builder(Chain chain) {
      this.chain = chain;
    }

    public void add(Event event) {
      int start = lines.size();
      if (start == 0) {
        firstSeq = event.seq();
      }
      lastSeq = event.seq();
      writer.write(event, lines);
      chain.add(lines.array(), start, lines.size());
      lines.addByte('\n');
    }

    public int sizeInBytes() {
      return lines.size();
    }

    public @Nullable EventBatch build() {
      return lines.size() == 0 ? null : new EventBatch(firstSeq, lastSeq, lines.toArray());
    }
  }
}
