package dev.stayline.door.acp;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.protocol.rpc.RpcMessage;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/** The rules of ACP's Streamable HTTP that the official client never puts to the test. */
class AcpHttpTest {
  @RegisterExtension final Rig rig = new Rig();
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private IssuedToken device;
  private String connection;
  private int lastId;

  @AfterEach
  void closeClient() {
    http.shutdownNow();
  }

  private HttpRequest.Builder request(String sessionId) {
    device = device == null ? rig.token(Role.DRIVER) : device;
    var request =
        HttpRequest.newBuilder(URI.create(rig.gateway().url() + "/acp?agent=probe"))
            .headers(
                "Authorization",
                "Bearer " + device.token(),
                "Content-Type",
                "application/json",
                "Accept",
                "text/event-stream");
    Optional.ofNullable(connection).ifPresent(id -> request.header("Acp-Connection-Id", id));
    Optional.ofNullable(sessionId).ifPresent(id -> request.header("Acp-Session-Id", id));
    return request;
  }

  /** On a new connection, since the gateway may be closing an idle one just as it is used again. */
  private HttpResponse<String> send(HttpRequest.Builder request) {
    try (var once = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
      return once.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
    }
  }

  private HttpResponse<String> post(String sessionId, String method, Map<String, ?> params) {
    return send(
        request(sessionId)
            .POST(
                HttpRequest.BodyPublishers.ofByteArray(
                    RpcMessage.request(++lastId, method, params))));
  }

  private void initialize(int version) {
    connection = null;
    connection =
        post(null, "initialize", Map.of("protocolVersion", version))
            .headers()
            .firstValue("acp-connection-id")
            .orElseThrow();
  }

  private Iterator<JsonNode> read(String sessionId) {
    var response =
        http.sendAsync(request(sessionId).build(), HttpResponse.BodyHandlers.ofLines()).join();
    assertThat(response.statusCode()).isEqualTo(200);
    return response
        .body()
        .filter(line -> line.startsWith("data: "))
        .map(line -> Json.MAPPER.readTree(line.substring(6)))
        .iterator();
  }

  private static List<JsonNode> upTo(Iterator<JsonNode> stream, Predicate<JsonNode> last) {
    List<JsonNode> messages = new ArrayList<>(List.of(stream.next()));
    while (!last.test(messages.getLast())) {
      messages.add(stream.next());
    }
    return messages;
  }

  private static String textOf(List<JsonNode> messages) {
    return messages.stream()
        .map(message -> message.at("/params/update"))
        .filter(update -> "agent_message_chunk".equals(Json.text(update, Update.KIND)))
        .map(update -> update.at("/content/text").stringValue())
        .collect(joining());
  }

  @Test
  void eachMistakeHasItsStatus() {
    assertThat(post(null, "session/list", Map.of()).statusCode()).isEqualTo(400);
    initialize(1);
    read(null);
    var body = HttpRequest.BodyPublishers.ofString("[]");
    assertThat(
            Stream.of(
                post(null, "session/list", Map.of()),
                post(null, "initialize", Map.of()),
                post("one", "session/resume", Map.of("sessionId", "other")),
                send(request(null).POST(body)),
                send(request(null).POST(HttpRequest.BodyPublishers.ofString("{"))),
                send(request(null).setHeader("Content-Type", "text/plain").POST(body)),
                send(request(null).setHeader("Accept", "text/html")),
                send(request(null)),
                send(request(null).PUT(body)),
                send(
                    request(null)
                        .setHeader("Authorization", "Bearer " + rig.token(Role.OWNER).token())
                        .DELETE()),
                send(request(null).DELETE()),
                post(null, "session/list", Map.of())))
        .extracting(HttpResponse::statusCode)
        .containsExactly(202, 400, 400, 400, 400, 415, 406, 409, 405, 404, 202, 404);
  }

  @Test
  void aReplayWaitsForItsReaderAndEachReplyTakesItsOwnStream() {
    var talk = rig.talk("probe");
    String flood = talk.ask("flood 20000 200");
    initialize(1);
    var own = read(null);
    post(talk.id(), "session/load", Map.of("sessionId", talk.id()));
    Rig.eventually().until(() -> talk.call("session.presence", "").toString().contains("\"acp\""));
    var session = read(talk.id());
    var replay = upTo(session, message -> message.toString().contains("#19999 "));
    assertThat(textOf(replay)).isEqualTo(flood);
    assertThat(own.next().path("id").intValue()).isEqualTo(lastId);

    post(talk.id(), "session/resume", Map.of("sessionId", talk.id()));
    assertThat(upTo(session, message -> message.has("result")).getLast().path("id").intValue())
        .isEqualTo(lastId);
  }

  @Test
  void aNewConnectionGoesOnFromACursorAndIsToldOfACrash() {
    var talk = rig.talk("probe");
    talk.ask("seen");
    long cursor = talk.get().lastSeq();
    talk.ask("missed");
    initialize(2);
    var session = read(talk.id());
    post(
        talk.id(),
        "session/resume",
        Map.of("sessionId", talk.id(), "_meta", Map.of("stayline/after", cursor)));
    assertThat(textOf(upTo(session, message -> message.has("result")))).isEqualTo("missed");

    talk.send("crash");
    var end =
        upTo(session, message -> message.at("/params/update").has("stopReason"))
            .getLast()
            .at("/params/update");
    assertThat(end.path("stopReason").stringValue()).isEqualTo("error");
    assertThat(end.at("/error/data/code").stringValue()).isEqualTo("agent-exited");
  }

  @Test
  void aMessageKeepsItsIdWhenANewConnectionResumesInTheMiddleOfIt() {
    var talk = rig.talk("probe");
    initialize(2);
    var first = read(talk.id());
    post(talk.id(), "session/resume", Map.of("sessionId", talk.id()));
    upTo(first, message -> message.has("result"));
    talk.ask("flood 2");
    var seen = upTo(first, message -> message.toString().contains("#0 ")).getLast().path("params");
    initialize(2);
    var second = read(talk.id());
    post(
        talk.id(),
        "session/resume",
        Map.of(
            "sessionId",
            talk.id(),
            "_meta",
            Map.of("stayline/after", seen.path("_meta").path("stayline/seq"))));
    var next = second.next().at("/params/update");
    assertThat(next.at("/content/text").stringValue()).startsWith("#1 ");
    assertThat(next.path("messageId")).isEqualTo(seen.at("/update/messageId"));
  }

  @Test
  void aConnectionThatNobodyReadsEndsAndMakesRoom() {
    rig.limits("acp_connections = 2", "heartbeat_every = '20ms'", "drop_silent_after = '1s'");
    rig.talk("probe");
    initialize(1);
    var kept = read(null);
    String keptId = connection;
    initialize(1);
    connection = null;
    assertThat(post(null, "initialize", Map.of()).statusCode()).isEqualTo(429);
    Rig.eventually().until(() -> post(null, "initialize", Map.of()).statusCode() == 200);
    connection = keptId;
    post(null, "session/list", Map.of());
    assertThat(kept.next().at("/result/sessions")).hasSize(1);
  }

  @Test
  void revokingTheDeviceEndsItsStreams() {
    var talk = rig.talk("probe");
    initialize(1);
    var session = read(talk.id());
    post(talk.id(), "session/resume", Map.of("sessionId", talk.id()));
    assertThat(session.next().has("result")).isTrue();
    rig.client().call("device.revoke", Json.object().put("deviceId", device.deviceId())).join();
    assertThat(session.hasNext()).isFalse();
    assertThat(talk.call("session.presence", "").toString()).doesNotContain("\"acp\"");
  }
}
