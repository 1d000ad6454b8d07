package dev.stayline.protocol.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.json.ByteSink;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StreamDecoderTest {
  private static byte[] data(int payloadBytes, Random random) {
    byte[] payload = new byte[payloadBytes];
    random.nextBytes(payload);
    return new Frame(
            Frame.Type.DATA,
            random.nextInt(256),
            1 + random.nextInt(99),
            1,
            1 + random.nextInt(99),
            ByteBuffer.wrap(payload))
        .encode();
  }

  @Test
  void anySplitOfAStreamGivesTheMessagesThatWentIn() {
    for (int seed = 0; seed < 300; seed++) {
      var random = new Random(seed);
      var stream = new ByteSink(0);
      List<String> sent = new ArrayList<>();
      for (int i = 0; i < 8; i++) {
        int size = random.nextInt(30) == 0 ? Frame.MAX_PAYLOAD_BYTES : random.nextInt(60);
        if (random.nextBoolean()) {
          byte[] frame = data(size, random);
          stream.add(StreamDecoder.prefixed(frame));
          sent.add(HexFormat.of().formatHex(frame));
        } else {
          sent.add("{" + Integer.toString(i).repeat(3 * size) + "}");
          stream.add(sent.getLast() + (random.nextBoolean() ? "\n" : "\n\r\n\n"));
        }
      }
      int largest = List.of(1, 7, 70_000).get(seed % 3);
      assertThat(StreamFuzzer.decode(stream.toArray(), () -> 1 + random.nextInt(largest)))
          .as("seed %d", seed)
          .isEqualTo(sent);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "0000040001, frame-too-large",
    "00ffffffff, frame-too-large",
    "0000000000, malformed-frame",
    "0000000012 09 00 00000001 00000001 0000000000000001, malformed-frame",
    "0000000012 03 00 00000001 00000001 0000000000000000, malformed-frame",
    "0000000013 04 00 00000001 00000001 0000000000000001 ff, malformed-frame"
  })
  void badFramingIsRefusedByCategoryWithNothingBehindItHandedOn(String hex, String category) {
    byte[] input =
        new ByteSink(0).add(HexFormat.of().parseHex(hex.replace(" ", ""))).add("{}\n").toArray();
    assertThat(StreamFuzzer.decode(input, () -> 3)).containsExactly(category);
  }

  @Test
  void aBoundedJazzerRunFindsNothing(@TempDir Path corpus) throws Exception {
    Files.write(corpus.resolve("frame"), StreamDecoder.prefixed(data(3, new Random(1))));
    Process jazzer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+EnableDynamicAgentLoading",
                "-cp",
                System.getProperty("java.class.path"),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + StreamFuzzer.class.getName(),
                "--instrumentation_includes=dev.stayline.**",
                "-runs=100000",
                "-seed=1",
                "-max_len=256",
                ".")
            .directory(corpus.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(jazzer.getInputStream().readAllBytes(), UTF_8);
    assertThat(jazzer.waitFor()).as(output).isZero();
    assertThat(output)
        .contains("Instrumented dev.stayline.protocol.wire.StreamDecoder", "Done 100000 runs");
  }
}
