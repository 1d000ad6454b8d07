package dev.stayline.protocol.event;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;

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

  /** Parses the envelopes. Each event's data is a view of this batch. */
  public List<Event> events() {
    List<Event> events = new ArrayList<>((int) (lastSeq - firstSeq + 1));
    try (JsonParser parser = Json.MAPPER.createParser(lines)) {
      while (parser.nextToken() != null) {
        events.add(readEvent(parser));
      }
    }
    return events;
  }

  private Event readEvent(JsonParser parser) {
    long seq = 0;
    String at = null;
    String type = null;
    String by = null;
    String submissionId = null;
    RawJson data = null;
    RawJson extra = null;
    for (String name; (name = parser.nextName()) != null; ) {
      parser.nextToken();
      switch (name) {
        case "seq" -> seq = parser.getLongValue();
        case "at" -> at = parser.getString();
        case "type" -> type = parser.getString();
        case "by" -> by = parser.getString();
        case "submissionId" -> submissionId = parser.getString();
        case "data" -> data = RawJson.skip(parser, lines, 0);
        case "extra" -> extra = RawJson.skip(parser, lines, 0);
        default -> parser.skipChildren();
      }
    }
    return new Event(
        seq,
        requireNonNull(at),
        requireNonNull(type),
        by,
        submissionId,
        requireNonNull(data),
        extra);
  }

  private int skipLines(int start, long count) {
    int position = start;
    for (long skipped = 0; skipped < count; position++) {
      if (lines[position] == '\n') {
        skipped++;
      }
    }
    return position;
  }

  /** Collects consecutive events, and moves a chain on by each. */
  public static final class Builder {
    private final ByteSink lines = new ByteSink(512);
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
      event.writeTo(lines);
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
