package dev.stayline.door.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Features;
import dev.stayline.boot.LineWire;
import dev.stayline.boot.Rig;
import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.StopGateway;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.proof.Chain;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RpcDoorTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void pingAnswersAndMistakesGetTheirJsonRpcCodes() throws IOException {
    try (var wire = LineWire.open(rig)) {
      wire.send(
          "{'id':1,'method':'gateway.ping'}",
          "{'id':2,'method':'gateway.pong'}",
          "{'id':3,'method':'gateway.ping','params':{'x':1}}",
          "{secret",
          "[]",
          "{'id':4,'method':'session.get','params':{'sessionId':'x'}}");
      assertThat(wire.next()).hasToString("{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}");
      assertThat(wire.next().path("error").toString()).contains("-32601", "gateway.pong");
      assertThat(wire.next().at("/error/code").intValue()).isEqualTo(-32602);
      assertThat(wire.next().toString()).contains("-32700").doesNotContain("secret");
      assertThat(wire.next().at("/error/code").intValue()).isEqualTo(-32600);
      assertThat(wire.next().path("error").toString()).contains("-32000", "\"code\":\"not-found\"");
    }
  }

  @Test
  void everyDeclaredOperationHasAHandlerAndChecksTheRole() {
    var observer = rig.own(Connection.open(rig.remote(rig.token(Role.OBSERVER)), _ -> {}));
    for (var operation : Features.operations()) {
      assertThat(
              Rig.refusal(() -> observer.call(operation.name(), Map.of("nonsense", 1)).join())
                  .code())
          .as(operation.name())
          .isEqualTo(operation.role() == Role.OBSERVER ? "invalid-params" : "forbidden");
    }
  }

  @Test
  void requestsPastTheBoundWaitAndThenRunInOrder() throws IOException {
    rig.limits("requests_in_flight = 1");
    try (var wire = LineWire.open(rig)) {
      wire.send(
          "{'id':1,'method':'session.create','params':{'agent':'probe','cwd':'/'}}",
          "{'id':2,'method':'gateway.status'}",
          "{'id':3,'method':'gateway.ping'}");
      for (int id = 1; id <= 3; id++) {
        assertThat(wire.next().path("id").intValue()).isEqualTo(id);
      }
    }
  }

  @Test
  void aPeerThatGetsPastTheByteBoundAnywayIsDisconnected() throws IOException {
    rig.limits("bytes_in_flight = '100B'");
    try (var wire = LineWire.open(rig)) {
      String slow =
          "{'id':1,'method':'session.create','params':{'agent':'silent','cwd':'/','title':'%s'}}"
              .formatted("t".repeat(100));
      wire.send(slow, slow, slow);
      assertThat(wire.next().path("params"))
          .hasToString("{\"code\":1008,\"reason\":\"too-much-in-flight\"}");
      assertThat(wire.next()).isNull();
    }
  }

  @Test
  void aNewerClientIsGivenThisGatewaysVersionAndOneThatNeverSaysHelloWorks() throws IOException {
    try (var wire = LineWire.open(rig)) {
      wire.send(
          "{'id':1,'method':'gateway.ping'}",
          "{'id':2,'method':'connection.hello','params':{'protocolVersion':0}}",
          "{'id':3,'method':'connection.hello','params':{'protocolVersion':99}}");
      assertThat(wire.next().has("result")).isTrue();
      assertThat(wire.next().at("/error/message").stringValue()).contains("versions 1 to 1");
      assertThat(wire.next().at("/result/protocolVersion").intValue()).isEqualTo(1);
    }
  }

  @Test
  void aStoppingGatewayClosesANewConnectionWith1013BeforeAnySessionData() throws IOException {
    var talk = rig.talk("probe");
    var remote = rig.remote(rig.token(Role.OWNER));
    rig.call(GatewayOperations.STOP, new StopGateway(false));
    try (var wire = LineWire.open(rig)) {
      assertThat(wire.next().path("params")).hasToString("{\"code\":1013,\"reason\":\"stopping\"}");
      assertThat(wire.next()).isNull();
    }
    assertThat(Rig.refusal(() -> Connection.open(remote, _ -> {})))
        .hasMessageContaining("1013")
        .hasMessageNotContaining(talk.id());
  }

  @Test
  void aLargePromptKeepsItsPlaceAndAnOversizedOneIsRefusedByName() {
    rig.limits("client_message = '1MiB'");
    var talk = rig.talk("probe");
    var large =
        rig.client()
            .call(
                TurnOperations.PROMPT, new SendPrompt(talk.id(), "x".repeat(900_000), null, null));
    var small =
        rig.client().call(TurnOperations.PROMPT, new SendPrompt(talk.id(), "small", null, null));
    assertThat(large.join().seq()).isLessThan(small.join().seq());
    assertThat(talk.heard().replyTo(large.join().submissionId())).hasSize(900_000);
    assertThat(Rig.refusal(() -> talk.send("x".repeat(2 << 20))).code()).isEqualTo("too-large");
  }

  @Test
  void aLostConnectionFailsEveryPendingCallAndSaysWhy() {
    var remote = rig.own(Connection.open(rig.remote(rig.token(Role.OWNER)), _ -> {}));
    var local = rig.own(Connection.open(new Endpoint.Local(rig.home), _ -> {}));
    var pending =
        Stream.of(remote, remote, local)
            .map(connection -> connection.call(SessionOperations.CREATE, rig.request("silent")))
            .toList();
    Rig.eventually()
        .until(() -> rig.call(GatewayOperations.STATUS, None.NONE).runningAgents() == 3);

    rig.stop();

    assertThat(pending)
        .extracting(call -> Rig.refusal(call::join).code())
        .containsOnly("connection-lost");
    assertThat(remote.lost().join()).hasMessageContaining("1001 stopping");
    assertThat(Rig.refusal(() -> local.call(GatewayOperations.PING, None.NONE).join()))
        .hasMessageContaining("1001 stopping");
  }

  @Test
  void aWrongTokenIsRefusedAndARightOneIsStoredOnlyAsAHash() throws IOException {
    var token = rig.token(Role.OWNER);
    assertThat(
            Rig.refusal(() ->
                    Connection.open(
                        new Endpoint.Remote(URI.create(rig.gateway().url()), token.token() + "x"),
                        _ -> {}))
                .code())
        .isEqualTo("unauthenticated");
    rig.restart();
    assertThat(
            rig.own(Connection.open(rig.remote(token), _ -> {}))
                .call(GatewayOperations.STATUS, None.NONE)
                .join()
                .version())
        .isEqualTo(Release.VERSION);
    rig.stop();
    assertThat(
            Files.readString(rig.home.folder().resolve("stayline.db"), StandardCharsets.ISO_8859_1))
        .contains(Chain.hash(token.token()))
        .doesNotContain(token.token());
  }
}
