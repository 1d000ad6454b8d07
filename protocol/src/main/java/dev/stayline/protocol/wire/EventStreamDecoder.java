package dev.stayline.protocol.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import java.util.function.Consumer;

/**
 * Finds the data of each server-sent event in a model's reply, however its bytes are split. Not
 * thread-safe.
 *
 * <p>OkHttp 5.5's reader is not used: it kept an endless line until the heap was full, dropped a
 * last event that lacked its blank line, and comes with 3.1 MB of jars.
 */
public final class EventStreamDecoder {
  /** Of a larger event only the start is kept. */
  public static final int MAX_EVENT_BYTES = 8 << 20;

  private final Consumer<String> onData;
  private final ByteSink line = new ByteSink(1024);
  private final StringBuilder data = new StringBuilder();

  public EventStreamDecoder(Consumer<String> onData) {
    this.onData = onData;
  }

  public void feed(byte[] bytes, int length) {
    for (int start = 0, end; start < length; start = end + 1) {
      int lineFeed = ByteScan.indexOf('\n', bytes, start, length);
      end = lineFeed < 0 ? length : lineFeed;
      if (line.size() < MAX_EVENT_BYTES) {
        line.add(bytes, start, end);
      }
      if (lineFeed >= 0) {
        endLine();
      }
    }
  }

  /** Takes the end of the stream, which also ends a last event. */
  public void finish() {
    feed(new byte[] {'\n', '\n'}, 2);
  }

  private void endLine() {
    String text = new String(line.array(), 0, line.size(), UTF_8).stripTrailing();
    line.clear();
    // Some servers leave the blank lines out. No single JSON value goes on in this way.
    boolean startsAnother =
        data.indexOf("}\n", data.length() - 2) >= 0 && text.matches("(?s)data: ?(\\{|\\[DONE]).*");
    if ((text.isEmpty() || startsAnother) && !data.isEmpty()) {
      String whole = data.toString().strip();
      data.setLength(0);
      onData.accept(whole);
    }
    if (text.startsWith("data:") && data.length() < MAX_EVENT_BYTES) {
      data.append(text, "data:".length(), text.length()).append('\n');
    }
  }
}
