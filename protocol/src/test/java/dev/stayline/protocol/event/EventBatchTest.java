package dev.stayline.protocol.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.proof.Chain;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EventBatchTest {
  private final Chain chain = new Chain(Chain.originOf("s"));

  private EventBatch batchOf(String... data) {
    var builder = new EventBatch.Builder(chain);
    for (int i = 0; i < data.length; i++) {
      byte[] bytes = data[i].getBytes(UTF_8);
      builder.add(
          new Event(
              i + 1,
              "2030-01-01T00:00:00.000Z",
              "agent.update",
              i == 0 ? "me" : null,
              "p",
              i == 2 ? RawJson.of(Map.of("data", 1)) : null,
              new RawJson(bytes, 0, bytes.length)));
    }
    return builder.build();
  }

  @Test
  void anEventThatJumpsCoversTheNumbersThatItLeavesOut() {
    var builder = new EventBatch.Builder(new Chain(Chain.originOf("s")));
    for (long seq : new long[] {1, 2, 900, 901}) {
      builder.add(new Event(seq, "now", "x", null, null, null, RawJson.of(Map.of())));
    }
    EventBatch batch = builder.build();

    assertThat(batch.size()).isEqualTo(4);
    assertThat(batch.slice(2, 10).events()).extracting(Event::seq).containsExactly(2L, 900L);
    assertThat(batch.slice(500, 901).firstSeq()).isEqualTo(3);
    assertThat(batch.slice(901, 901).events()).extracting(Event::seq).containsExactly(901L);
  }

  @Test
  void anEventIsSerialisedAsTheBytesThatWereStored() {
    var batch =
        batchOf("{ \"n\":1.50, \"t\":\"\\u00e9 🚢\" }", "{}", "{\"x\":1,\"data\":2}", "{}", "{}");
    String again =
        batch.events().stream()
            .map(event -> new String(Json.bytes(event), UTF_8) + "\n")
            .collect(joining());
    assertThat(again)
        .isEqualTo(new String(batch.lines(), UTF_8))
        .contains("{ \"n\":1.50, \"t\":\"\\u00e9 🚢\" }");
  }

  @Test
  void slicesHoldExactlyTheirRange() {
    var batch = batchOf("{\"a\":1}", "{\"a\":2}", "{\"a\":3}", "{\"a\":4}");
    assertThat(batch.slice(2, 3).events()).isEqualTo(batch.events().subList(1, 3));
    assertThat(batch.slice(4, 99).events()).extracting(Event::seq).containsExactly(4L);
  }

  @Test
  void theHeadIsTheDocumentedHashOfTheStoredLines() throws Exception {
    var batch = batchOf("{\"a\":1}", "{\"a\":2}");
    var sha256 = MessageDigest.getInstance("SHA-256");
    byte[] head = sha256.digest("stayline/session/1/s".getBytes(UTF_8));
    for (String line : new String(batch.lines(), UTF_8).lines().toList()) {
      sha256.update(head);
      head = sha256.digest(line.getBytes(UTF_8));
    }
    assertThat(chain.head()).isEqualTo(HexFormat.of().formatHex(head));
  }

  @Test
  void halfASurrogatePairIsStoredWithoutHarm() {
    String torn = "a\ud83d b\udea2 \ud83d";
    assertThat(RawJson.of(new AgentDiagnostic(torn)).as(AgentDiagnostic.class).text())
        .isEqualTo(torn);
  }
}
