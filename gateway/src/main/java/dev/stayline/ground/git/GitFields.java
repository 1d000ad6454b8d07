package dev.stayline.ground.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.json.ByteScan;
import java.nio.charset.StandardCharsets;

/** Reads git's output up to one zero byte at a time. A field that was cut short is not given. */
public final class GitFields {
  private final byte[] bytes;
  private int position;

  GitFields(byte[] bytes) {
    this.bytes = bytes;
  }

  boolean hasNext() {
    return ByteScan.indexOf('\0', bytes, position, bytes.length) >= 0;
  }

  String next() {
    return text(nextRaw());
  }

  /**
   * Returns a field with one character for each byte, so that any name can be handed back to git.
   */
  String nextRaw() {
    int end = ByteScan.indexOf('\0', bytes, position, bytes.length);
    String field =
        end < 0 ? "" : new String(bytes, position, end - position, StandardCharsets.ISO_8859_1);
    position = end < 0 ? bytes.length : end + 1;
    return field;
  }

  /** Returns all that is left, raw. */
  public String rest() {
    return new String(bytes, position, bytes.length - position, StandardCharsets.ISO_8859_1);
  }

  public static String raw(String text) {
    return new String(text.getBytes(UTF_8), StandardCharsets.ISO_8859_1);
  }

  public static String text(String raw) {
    return new String(raw.getBytes(StandardCharsets.ISO_8859_1), UTF_8);
  }
}
