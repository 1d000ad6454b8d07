package dev.stayline.protocol.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EventStreamDecoderTest {
  private final List<String> seen = new ArrayList<>();
  private final EventStreamDecoder decoder = new EventStreamDecoder(seen::add);

  @Test
  void eventsWithNoBlankLineBetweenThemAreStillToldApart() {
    List<String> events = new ArrayList<>();
    var decoder = new EventStreamDecoder(events::add);
    byte[] stream = "data: {\"a\":{}\ndata: }\ndata: {}\ndata: [DONE]\n".getBytes(UTF_8);
    decoder.feed(stream, stream.length);
    decoder.finish();
    assertThat(events).containsExactly("{\"a\":{}\n }", "{}", "[DONE]");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 7, 1000})
  void anySplitGivesTheSameEvents(int step) {
    byte[] stream =
        ": comment\n\nevent: x\r\ndata: é\r\n\r\ndata:[1,\ndata:2]\n\ndata: last".getBytes(UTF_8);
    for (int at = 0; at < stream.length; at += step) {
      byte[] piece = Arrays.copyOfRange(stream, at, Math.min(at + step, stream.length));
      decoder.feed(piece, piece.length);
    }
    decoder.finish();
    assertThat(seen).containsExactly("é", "[1,\n2]", "last");
  }

  @Test
  void aHugeEventIsCutShortAndTheNextIsWhole() {
    byte[] piece = ("data:" + "x".repeat(1 << 20)).getBytes(UTF_8);
    for (int i = 0; i < 30; i++) {
      decoder.feed(piece, piece.length);
    }
    byte[] next = "\n\ndata: next\n\n".getBytes(UTF_8);
    decoder.feed(next, next.length);
    assertThat(seen).hasSize(2).endsWith("next");
    assertThat(seen.getFirst().length())
        .isLessThan(EventStreamDecoder.MAX_EVENT_BYTES + piece.length);
  }
}
