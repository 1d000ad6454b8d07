package dev.stayline.protocol.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;

/**
 * The stored form of an event, which is also what is hashed and what clients receive:
 *
 * <pre>{"seq":7,"at":"…","type":"…","by":"…","submissionId":"…","extra":{…},"data":{…}}</pre>
 *
 * <p>The part between the number and the data is the envelope. In a stream of updates it repeats,
 * so it is written and parsed only when it changes.
 */
final class EventLines {
  private static final byte[] START = "{\"seq\":".getBytes(UTF_8);

  private EventLines() {}

  /** Returns the number of the event whose line starts here. */
  static long seqAt(byte[] lines, int start) {
    long seq = 0;
    for (int i = start + START.length; lines[i] != ','; i++) {
      seq = 10 * seq + (lines[i] - '0');
    }
    return seq;
  }

  static final class Writer {
    private @Nullable Event last;
    private byte[] envelope = {};

    /** Writes an event with no line feed. */
    void write(Event event, ByteSink sink) {
      if (last == null || !sameEnvelope(last, event)) {
        // No string here needs escaping: ids and types are restricted, and the time is ours.
        envelope =
            (",\"at\":\""
                    + event.at()
                    + "\",\"type\":\""
                    + event.type()
                    + "\""
                    + (event.by() == null ? "" : ",\"by\":\"" + event.by() + "\"")
                    + (event.submissionId() == null
                        ? ""
                        : ",\"submissionId\":\"" + event.submissionId() + "\"")
                    + (event.extra() == null ? "" : ",\"extra\":" + event.extra())
                    + ",\"data\":")
                .getBytes(UTF_8);
        last = event;
      }
      sink.add(START).addNumber(event.seq()).add(envelope).add(event.data()).addByte('}');
    }

    private static boolean sameEnvelope(Event a, Event b) {
      return a.at().equals(b.at())
          && a.type().equals(b.type())
          && Objects.equals(a.by(), b.by())
          && Objects.equals(a.submissionId(), b.submissionId())
          && Objects.equals(a.extra(), b.extra());
    }
  }

  static final class Reader {
    private final byte[] lines;
    private int position;

    // The last envelope that was parsed, and where it lies.
    private String at = "";
    private String type = "";
    private @Nullable String by;
    private @Nullable String submissionId;
    private @Nullable RawJson extra;
    private int envelopeStart;
    private int envelopeLength;

    Reader(byte[] lines) {
      this.lines = lines;
    }

    boolean hasNext() {
      return position < lines.length;
    }

    Event next() {
      long seq = seqAt(lines, position);
      int end = ByteScan.indexOf('\n', lines, position, lines.length);
      int start = ByteScan.indexOf(',', lines, position, end);
      if (envelopeLength == 0
          || !Arrays.equals(
              lines,
              start,
              Math.min(start + envelopeLength, end),
              lines,
              envelopeStart,
              envelopeStart + envelopeLength)) {
        envelopeStart = start;
        envelopeLength = parseEnvelope(end) - start;
      }
      position = end + 1;
      return new Event(
          seq,
          at,
          type,
          by,
          submissionId,
          extra,
          new RawJson(lines, start + envelopeLength, end - 1));
    }

    /** Returns where the data begins. */
    private int parseEnvelope(int end) {
      by = null;
      submissionId = null;
      extra = null;
      try (JsonParser parser = Json.MAPPER.createParser(lines, position, end - position)) {
        parser.nextToken();
        while (true) {
          String name = requireNonNull(parser.nextName(), "an event with no data");
          parser.nextToken();
          switch (name) {
            case "at" -> at = parser.getString();
            case "type" -> type = parser.getString();
            case "by" -> by = parser.getString();
            case "submissionId" -> submissionId = parser.getString();
            case "extra" -> extra = RawJson.skip(parser, lines, position);
            case "data" -> {
              return position + (int) parser.currentTokenLocation().getByteOffset();
            }
            default -> parser.skipChildren();
          }
        }
      }
    }
  }
}
