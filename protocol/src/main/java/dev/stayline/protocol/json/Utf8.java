package dev.stayline.protocol.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;

/** Checks that bytes are UTF-8. */
public final class Utf8 {
  private Utf8() {}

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
