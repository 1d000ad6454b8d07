package dev.stayline.protocol.json;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ByteScanTest {
  @Test
  void agreesWithAPlainLoopOnAnyRange() {
    var random = new Random(1);
    byte[] alphabet = {
      '\n', '\n' + 1, '\n' - 1, 0, 'a', 'a', 'a', 'a', 'a', 'a', 0x7f, (byte) 0x8a
    };
    for (int round = 0; round < 50_000; round++) {
      byte[] bytes = new byte[random.nextInt(40)];
      for (int i = 0; i < bytes.length; i++) {
        bytes[i] = alphabet[random.nextInt(alphabet.length)];
      }
      int start = random.nextInt(bytes.length + 1);
      int end = random.nextInt(start, bytes.length + 1);
      assertThat(ByteScan.indexOf('\n', bytes, start, end))
          .isEqualTo(
              IntStream.range(start, end).filter(i -> bytes[i] == '\n').findFirst().orElse(-1));
      assertThat(ByteScan.isAsciiWithout('\n', bytes, start, end))
          .isEqualTo(IntStream.range(start, end).allMatch(i -> bytes[i] >= 0 && bytes[i] != '\n'));
    }
  }
}
