package dev.stayline.protocol.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/** Checks and decodes text. */
public final class Utf8 {
  /** Bytes that are not text. */
  public static final class NotTextException extends Exception {
    private static final long serialVersionUID = 1;

    private final long line;

    NotTextException(long line) {
      super("line " + line + " is not UTF-8");
      this.line = line;
    }

    public long line() {
      return line;
    }
  }

  private Utf8() {}

  /** Decodes what editors write: UTF-8 with or without a byte-order mark, or UTF-16 with one. */
  public static String decodeFile(byte[] bytes) throws NotTextException {
    String mark = HexFormat.of().formatHex(bytes, 0, Math.min(2, bytes.length));
    Charset charset = mark.equals("fffe") || mark.equals("feff") ? StandardCharsets.UTF_16 : UTF_8;
    CharBuffer decoded = CharBuffer.allocate(bytes.length);
    boolean failed = charset.newDecoder().decode(ByteBuffer.wrap(bytes), decoded, true).isError();
    String text = decoded.flip().toString();
    if (failed) {
      throw new NotTextException(1 + text.chars().filter(c -> c == '\n').count());
    }
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  public static boolean isValid(byte[] bytes, int start, int end) {
    CharsetDecoder decoder = UTF_8.newDecoder();
    ByteBuffer input = ByteBuffer.wrap(bytes, start, end - start);
    CharBuffer scratch = CharBuffer.allocate(Math.clamp(end - start, 2, 4096));
    CoderResult result;
    do {
      result = decoder.decode(input, scratch.clear(), true);
    } while (result.isOverflow());
    return !result.isError();
  }
}
