package dev.stayline.protocol.wire;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntSupplier;

/**
 * Jazzer's target: any bytes give the same messages however they are split, and no other failure.
 */
public final class StreamFuzzer {
  private StreamFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    int piece = input.length == 0 ? 1 : 1 + (input[input.length - 1] & 7);
    if (!decode(input, () -> piece).equals(decode(input, () -> input.length))) {
      throw new IllegalStateException("The split changed the messages");
    }
  }

  /** Describes each message, and the failure that ends them if there is one. */
  static List<String> decode(byte[] input, IntSupplier pieces) {
    List<String> seen = new ArrayList<>();
    var decoder =
        new StreamDecoder(
            new StreamDecoder.Pieces() {
              private final ByteArrayOutputStream line = new ByteArrayOutputStream();

              @Override
              public void pieceOfLine(byte[] bytes, int start, int end) {
                line.write(bytes, start, end - start);
              }

              @Override
              public void endOfLine() {
                String text = line.toString(StandardCharsets.ISO_8859_1);
                if (!text.isBlank()) {
                  seen.add(text);
                }
                line.reset();
              }

              @Override
              public void frame(Frame frame) {
                if (!Frame.decode(frame.encode()).equals(frame)) {
                  throw new IllegalStateException("A frame changed on its way round");
                }
                seen.add(HexFormat.of().formatHex(frame.encode()));
              }
            });
    try {
      for (int at = 0; at < input.length; ) {
        int end = Math.min(input.length, at + pieces.getAsInt());
        decoder.feed(input, at, end);
        at = end;
      }
      decoder.finish();
    } catch (MalformedException e) {
      seen.add(e.getMessage());
    }
    return seen;
  }
}
