package dev.stayline.ground.acp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.rpc.Envelope;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AgentLineParserTest {
  private static final String UPDATE =
      "{\"jsonrpc\":\"2.0\",\"method\":\"session/update\",\"params\":{\"sessionId\":\"s\",\"update\":%s}}";

  /** Parses from the middle of a buffer, as the reader does. */
  private static List<AgentLine> parse(byte[] line) {
    return parse(new AgentLineParser(), line);
  }

  private static List<AgentLine> parse(AgentLineParser parser, byte[] line) {
    byte[] buffer = new ByteSink(0).add("{[ ").add(line).add("\n}").toArray();
    return parser.parse(buffer, 3, 3 + line.length);
  }

  private static List<AgentLine> parse(String line) {
    return parse(line.getBytes(UTF_8));
  }

  private static AgentLine.SessionUpdate updateIn(List<AgentLine> lines) {
    return (AgentLine.SessionUpdate) lines.getLast();
  }

  @Test
  void anUpdateKeepsItsBytes() {
    String update =
        "{ \"x\":[1.0,{\"sessionUpdate\":\"inner\"}], \"sessionUpdate\":\"k\",\"t\":\"你好\" }";
    var parsed = updateIn(parse(UPDATE.formatted(update) + "\r"));
    assertThat(parsed.update()).hasToString(update);
    assertThat(parsed.kind()).isEqualTo("k");
  }

  @Test
  void aLineMeansTheSameWhateverCameBeforeIt() {
    String[] lines = {
      UPDATE.formatted("{\"sessionUpdate\":\"a\",\"content\":{\"type\":\"text\",\"text\":\"@\"}}"),
      UPDATE.formatted(
          "{\"content\":{\"text\" : \"@\",\"text\":1},\"sessionUpdate\":\"b\"},\"_meta\":{\"n\":1}"),
      UPDATE.formatted("{\"content\":{\"text\":\"@\"}},\"update\":{\"sessionUpdate\":\"c\"}"),
      "Loading " + UPDATE.formatted("{\"content\":{\"text\":\"@\"}}") + "\r",
    };
    String[] pieces = {
      "word",
      " ",
      "\\n",
      "\\\"",
      "\\\\",
      "\\u00e9",
      "\u00c3\u00a9",
      "\u007f",
      "\\",
      "\"",
      "\\u00",
      "\\x",
      "\t",
      "\r",
      "\u00e9",
      "\",\"k\":\"",
      "\"}}}",
      "\u00ed\u00a0\u0080"
    };
    var random = new Random(1);
    var parser = new AgentLineParser();
    for (int i = 0; i < 20_000; i++) {
      var text = new StringBuilder();
      random.ints(random.nextInt(4), 0, pieces.length).forEach(n -> text.append(pieces[n]));
      String line = lines[i / 50 % lines.length].replace("@", text);
      byte[] bytes = line.getBytes(StandardCharsets.ISO_8859_1);
      assertThat(parse(parser, bytes)).as(line).isEqualTo(parse(bytes));
    }
  }

  @Test
  void badUtf8IsReplacedSoThatItCanBeForwarded() {
    byte[] latin1 = UPDATE.formatted("{\"t\":\"café\"}").getBytes(StandardCharsets.ISO_8859_1);
    assertThat(updateIn(parse(latin1)).update()).hasToString("{\"t\":\"caf\ufffd\"}");
  }

  @Test
  void aMessageBehindANoticeIsNotLost() {
    var lines = parse("Loading… " + UPDATE.formatted("{}"));
    assertThat(lines.getFirst()).isEqualTo(new AgentLine.Noise("Loading… "));
    assertThat(updateIn(lines).sessionId()).isEqualTo("s");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[1, 2]",
        "{\"level\":\"info\"}",
        "null",
        "{\"jsonrpc\":\"2.0\",\"meth",
        "{\"id\":{},\"result\":1}"
      })
  void whatIsNoMessageIsNoise(String line) {
    assertThat(parse(line)).containsExactly(new AgentLine.Noise(line));
  }

  @Test
  void anUpdateTooDeepForClientsIsPastALimit() {
    assertThat(parse(UPDATE.formatted("{\"a\":" + "[".repeat(300) + "]".repeat(300) + "}")))
        .containsExactly(
            new AgentLine.PastLimit(
                new Envelope(null, "session/update", false), "is nested more than 256 deep"));
  }

  @Test
  void noDamageToALineThrowsOrYieldsAnUpdateThatIsNotJson() {
    var random = new Random(1);
    byte[] sound =
        UPDATE
            .formatted("{\"sessionUpdate\":\"k\",\"c\":{\"t\":\"é\\n\",\"n\":[1,true]}}")
            .getBytes(UTF_8);
    int updates = 0;
    for (int i = 0; i < 20_000; i++) {
      byte[] line = sound.clone();
      line[random.nextInt(line.length)] = (byte) random.nextInt(256);
      for (AgentLine parsed : parse(line)) {
        if (parsed instanceof AgentLine.SessionUpdate update) {
          assertThat(update.update().tree().isObject()).isTrue();
          updates++;
        }
      }
    }
    assertThat(updates).isGreaterThan(1000);
  }
}
