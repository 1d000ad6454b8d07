package dev.stayline.acp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.json.ByteSink;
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
    byte[] buffer = new ByteSink(0).add("{[ ").add(line).add("\n}").toArray();
    return AgentLineParser.parse(buffer, 3, 3 + line.length);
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
  void anUpdateTooDeepForClientsIsNoise() {
    assertThat(parse(UPDATE.formatted("{\"a\":" + "[".repeat(300) + "]".repeat(300) + "}")))
        .singleElement()
        .isInstanceOf(AgentLine.Noise.class);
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
