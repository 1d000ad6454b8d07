package dev.stayline.feature.conversation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.LineWire;
import dev.stayline.boot.Rig;
import dev.stayline.boot.Web;
import dev.stayline.ground.capacity.MemoryBudget;
import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Binder;
import dev.stayline.protocol.operation.ProcessOperations;
import dev.stayline.protocol.operation.ProcessOperations.PassThrough;
import dev.stayline.protocol.operation.ProcessOperations.StartProcess;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/** Whatever is too large, too deep or too wide is answered, whoever sent it. */
class PastLimitTest {
  private static final Map<String, String> REASONS =
      Map.of("4000000", "the limit agent_line", "deep", "256 deep", "wide", "JSON tokens");
  private static final String WIDE = "[" + "{},".repeat(500_000) + "{}]";

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void anAgentsRequestIsAnsweredAndItsReplyEndsTheTurn() {
    rig.limits("agent_line = '3MiB'");
    var talk = rig.talk("probe");
    REASONS.forEach((how, reason) -> {
      assertThat(talk.ask("overask " + how)).startsWith("too-large").contains(reason);
      assertThat(talk.heard().all(AgentDiagnostic.class).getLast().text())
          .contains("request _probe/ask was skipped", reason);
      Failure failure = talk.heard().endOf(talk.send("overreply " + how)).error();
      assertThat(failure.code()).isEqualTo("too-large");
      assertThat(failure.message()).contains("reply was skipped", reason);
    });
    assertThat(talk.ask("status")).endsWith("prompts 7");
  }

  @Test
  void aTurnEndsThoughTheUpdateThatEndsItIsSkipped() {
    rig.limits("agent_line = '1MiB'");
    var talk = rig.talk("v2");
    assertThat(talk.heard().endOf(talk.send("rant 2000000")).error().code()).isEqualTo("too-large");
    assertThat(talk.ask("next")).isEqualTo("next");
  }

  @Test
  void longReadsAndLargeMessagesThatWaitHoldUpNoShortOneAndCanBeWithdrawn() throws IOException {
    var talk = rig.talk("probe");
    talk.ask("big 2000000");
    try (var reader = LineWire.open(rig);
        var slow = LineWire.open(rig);
        var large = LineWire.open(rig)) {
      String padding = "x".repeat(100_000);
      List<String> reads =
          List.of(
              "transcript", "events", "export", "wait", "transcript", "transcript", "transcript");
      try (var all = MemoryBudget.OF_PROCESS.toWorkOn(1L << 50)) {
        all.granted().join();
        slow.socket().write(UTF_8.encode("{\"id\":\"" + padding));
        large.send("{'id':'%s','method':'gateway.ping'}".formatted(padding));
        for (int id = 0; id < reads.size(); id++) {
          reader.send(
              "{'id':%d,'method':'session.%s','params':{'sessionId':'%s'}}"
                  .formatted(id, reads.get(id), talk.id()));
        }
        reader.send(
            "{'id':'short','method':'session.get','params':{'sessionId':'%s'}}"
                .formatted(talk.id()));
        assertThat(reader.next().path("id").stringValue()).isEqualTo("short");
        for (int id = 0; id < 4; id++) {
          reader.send("{'method':'$/cancel_request','params':{'requestId':%d}}".formatted(id));
          assertThat(reader.next().at("/error/data/code").stringValue()).isEqualTo("cancelled");
        }
      }
      assertThat(List.of(large.next(), reader.next(), reader.next(), reader.next()))
          .allMatch(reply -> reply.has("result"));
    }
  }

  @Test
  void aRawProcessIsAnsweredAndItsCallerIsNotLeftWaiting() {
    rig.limits("agent_line = '3MiB'");
    rig.call(
        ProcessOperations.START,
        new StartProcess("p", "probe", rig.folder.toString(), null, false));
    var heard = rig.follow("p").heard();
    REASONS.forEach((how, reason) ->
        assertThat(Rig.refusal(() -> promptRaw("overreply " + how))).hasMessageContaining(reason));
    promptRaw("overask 4000000");
    Rig.eventually()
        .until(() -> heard.events().toString().contains("too-large: The agent's request"));
  }

  private void promptRaw(String text) {
    JsonNode params = Json.tree(Map.of("sessionId", "s", "prompt", List.of(Content.text(text))));
    rig.call(
        ProcessOperations.CALL, new PassThrough("p", "session/prompt", Json.tree(1), params, null));
  }

  @Test
  void aClientsWideInputIsRefusedInWordsOnEachDoor() throws IOException {
    rig.limits("client_message = '2MiB'");
    String request = "{\"method\":\"session.prompt\",\"params\":{\"content\":%s},\"id\":4}";
    var web = new Web(rig);
    String bearer = Web.bearer(rig.token(Role.OWNER).token());
    for (String route : List.of("/api/v1/session.prompt", "/acp", "/mcp")) {
      var reply =
          web.send(
              "POST " + route, request.formatted(WIDE), bearer, "Content-Type: application/json");
      assertThat(reply.code()).isEqualTo("too-large");
      assertThat(reply.body()).contains("JSON tokens");
    }
    String blocks = "{'type':'text'},".repeat(Binder.MAX_ITEMS) + "{'type':'text'}";
    assertThat(
            web.call("session.prompt", "{'sessionId':'s','content':[%s]}".formatted(blocks), bearer)
                .body())
        .contains("'content' has 10001 items");
    String rules = "{'action':'ask'},".repeat(20_000) + "{'action':'ask'}";
    assertThat(
            web.call("policy.set", "{'rules':[],'expected':[%s]}".formatted(rules), bearer).body())
        .contains("'expected' has 20001 items");
    try (var wire = LineWire.open(rig)) {
      wire.send(request.formatted(WIDE), "{'id':5,'method':'gateway.ping'}");
      assertThat(wire.next().toString()).contains("\"id\":4", "JSON tokens");
      assertThat(wire.next().has("result")).isTrue();
    }
  }

  @Test
  void whatWasStoredIsReadWhateverItsWidth() {
    byte[] line =
        "{\"seq\":1,\"at\":\"t\",\"type\":\"turn.started\",\"data\":{\"content\":%s}}\n"
            .formatted(WIDE)
            .getBytes(UTF_8);
    assertThat(((TurnStarted) new EventBatch(1, 1, line).events().getFirst().payload()).content())
        .hasSize(500_001);
  }

  @Test
  void theHealthChecksFailOnceAnEssentialThreadHasEnded() throws IOException {
    var web = new Web(rig);
    assertThat(web.send("GET /readyz", "").status()).isEqualTo(200);
    try (var _ = ThreadHealth.watch("journal", () -> false)) {
      for (String route : List.of("/healthz", "/readyz")) {
        assertThat(web.send("GET " + route, "").body()).contains("'journal' has ended");
      }
    }
  }
}
