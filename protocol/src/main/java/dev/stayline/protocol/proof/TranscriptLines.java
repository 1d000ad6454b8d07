package dev.stayline.protocol.proof;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The lines of an exported session. Each is a JSON object with one member added at its end:
 *
 * <pre>
 * {"format":"stayline-transcript/1",…,"signature":"…"}    the header, signed without that member
 * {"seq":1,…,"head":"…"}                                  each event, and the chain's head after it
 * </pre>
 *
 * The signed count and head show a cut tail. The head on each line only says where a change is.
 */
public final class TranscriptLines {
  public static final String FORMAT = "stayline-transcript/1";
  static final String DOMAIN = "stayline/transcript/1";
  static final String SIGNATURE = "signature";
  static final String HEAD = "head";

  /** What the gateway vouches for. The chain has {@code head} after {@code events} events. */
  public record Header(
      String format,
      String sessionId,
      long events,
      String head,
      List<Author> authors,
      String exportedAt,
      String key) {}

  private TranscriptLines() {}

  public static void writeHeader(Header header, Signer signer, ByteSink out) {
    byte[] json = Json.bytes(header);
    write(json, 0, json.length, SIGNATURE, signer.sign(DOMAIN, json), out);
  }

  /** Writes events, and moves the chain on by each. */
  public static void writeEvents(EventBatch events, Chain chain, ByteSink out) {
    byte[] lines = events.lines();
    for (int start = 0, end; start < lines.length; start = end + 1) {
      end = ByteScan.indexOf('\n', lines, start, lines.length);
      chain.add(lines, start, end);
      write(lines, start, end, HEAD, chain.head(), out);
    }
  }

  private static void write(
      byte[] json, int start, int end, String name, String value, ByteSink out) {
    out.add(json, start, end - 1).add(",\"" + name + "\":\"" + value + "\"}\n");
  }

  /** Returns the value of the added member, or null if the line does not end with it. */
  static @Nullable String added(byte[] line, String name, int digits) {
    int length = lengthOfAdded(name, digits);
    if (line.length <= length) {
      return null;
    }
    String end = new String(line, line.length - length, length, US_ASCII);
    return end.startsWith(",\"" + name + "\":\"") && end.endsWith("\"}")
        ? end.substring(length - 2 - digits, length - 2)
        : null;
  }

  /** Returns the object as it was before the member was added. */
  static byte[] without(byte[] line, String name, int digits) {
    byte[] json = Arrays.copyOf(line, line.length - lengthOfAdded(name, digits) + 1);
    json[json.length - 1] = '}';
    return json;
  }

  private static int lengthOfAdded(String name, int digits) {
    return ",\"\":\"\"}".length() + name.length() + digits;
  }
}
