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
 *
 * <p>It covers the numbers from {@link #firstSeq} to {@link #lastSeq}. An {@link
 * EventData.EventsLost} covers all those that it jumps, and has the last.
 *
 * @param lines every event ends with a line feed. Nobody may change them
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared, and a copy would be waste.
public record EventBatch(long firstSeq, long lastSeq, byte[] lines) {

  public int size() {
    int count = 0;
    for (int start = 0; start < lines.length; start = nextLine(start)) {
      count++;
    }
    return count;
  }

  /**
   * Returns the events that cover the numbers from {@code from} to {@code to} inclusive. At least
   * one must be here. The result is wider than that if an end falls in a jump.
   */
  public EventBatch slice(long from, long to) {
    if (from <= firstSeq && to >= lastSeq) {
      return this;
    }
    long before = firstSeq - 1;
    int start = 0;
    for (long seq; (seq = EventLines.seqAt(lines, start)) < from; start = nextLine(start)) {
      before = seq;
    }
    long last = before;
    int end = start;
    for (; end < lines.length && last < to; end = nextLine(end)) {
      last = EventLines.seqAt(lines, end);
    }
    return new EventBatch(before + 1, last, Arrays.copyOfRange(lines, start, end));
  }

  /** Returns the events. Each one's data is a view of this batch. */
  public List<Event> events() {
    List<Event> events = new ArrayList<>();
    EventLines.Reader reader = new EventLines.Reader(lines);
    while (reader.hasNext()) {
      events.add(reader.next());
    }
    return events;
  }

  private int nextLine(int start) {
    int end = ByteScan.indexOf('\n', lines, start, lines.length);
    return end < 0 ? lines.length : end + 1;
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
