package dev.stayline.door.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.boot.StandIn;
import dev.stayline.client.Endpoint;
import dev.stayline.client.HttpCalls;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProofOperations;
import dev.stayline.protocol.proof.Chain;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.core.JsonToken;

class HttpDoorTest {
  @RegisterExtension final Rig rig = new Rig();

  private HttpResponse<String> send(String method, String path, String token, String body)
      throws Exception {
    var request =
        HttpRequest.newBuilder(URI.create(rig.gateway().url() + path))
            .method(method, HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')));
    try (var http = HttpClient.newHttpClient()) {
      return http.send(
          (token == null ? request : request.header("Authorization", "Bearer " + token)).build(),
          HttpResponse.BodyHandlers.ofString());
    }
  }

  private Socket socket() throws IOException {
    return new Socket(InetAddress.getLoopbackAddress(), URI.create(rig.gateway().url()).getPort());
  }

  @Test
  void theClientNamesAProxyThatAnswersInTheGatewaysPlace() throws Exception {
    try (var proxy = new StandIn()) {
      proxy.statuses.add(200);
      var endpoint = new Endpoint.Remote(URI.create(proxy.origin()), "token");
      var refusal =
          Rig.refusal(() -> HttpCalls.call(endpoint, ProofOperations.KEY, None.NONE).join());
      assertThat(refusal.code()).isEqualTo("unreachable");
      assertThat(refusal).hasMessageContaining("Is a proxy in between?");
    }
  }

  @Test
  void aWholeTurnRunsOverHttpAndItsHistoryMatchesTheChain() throws Exception {
    String token = rig.token(Role.DRIVER).token();
    String id =
        Json.MAPPER
            .readTree(
                send("POST", "/api/v1/session.create", token, "{'agent':'v1','cwd':'/'}").body())
            .path("sessionId")
            .stringValue();
    assertThat(
            send(
                    "POST",
                    "/api/v1/session.prompt",
                    token,
                    "{'sessionId':'%s','text':'odd','submissionId':'p'}".formatted(id))
                .body())
        .contains("\"submissionId\":\"p\"");
    var talk = rig.follow(id);
    talk.heard().endOf("p");

    byte[] page =
        send("POST", "/api/v1/session.events", token, "{'sessionId':'%s'}".formatted(id))
            .body()
            .getBytes(UTF_8);

    assertThat(page)
        .asString(UTF_8)
        .contains("{ \"future\":1.50, \"sessionUpdate\":\"hologram\", \"text\":\"\\u00e9\" }");
    Chain chain = new Chain(Chain.originOf(id));
    try (var parser = Json.MAPPER.createParser(page)) {
      parser.nextToken();
      parser.nextValue();
      while (parser.nextToken() == JsonToken.START_OBJECT) {
        byte[] event = RawJson.skip(parser, page, 0).toString().getBytes(UTF_8);
        chain.add(event, 0, event.length);
      }
    }
    assertThat(chain.head()).isEqualTo(talk.get().head());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          POST | /api/v1/gateway.status |          | {}                | 401 | unauthenticated
          GET  | /acp?agent=probe       |          | ``                | 401 | unauthenticated
          POST | /api/v1/gateway.stop   | DRIVER   | {}                | 403 | forbidden
          POST | /api/v1/session.get    | OBSERVER | {'sessionId':'x'} | 404 | not-found
          POST | /api/v1/session.get    | OBSERVER | {'sessionId':     | 400 | parse-error
          POST | /api/v1/session.get    | OBSERVER | ``                | 400 | invalid-params
          POST | /api/v1/session.watch  | OBSERVER | {}                | 400 | needs-connection
          POST | /api/v1/nothing        | OBSERVER | {}                | 404 | unknown-method
          GET  | /api/v1/gateway.status | OBSERVER | ``                | 405 | method-not-allowed
          GET  | /rpc                   | OBSERVER | ``                | 400 | invalid-request
          GET  | /acp?agent=nobody      | OBSERVER | ``                | 404 | not-found
          """)
  void failuresAreProblemDetailsWithACode(
      String method, String path, Role role, String body, int status, String code)
      throws Exception {
    var response = send(method, path, role == null ? null : rig.token(role).token(), body);
    assertThat(response.statusCode()).isEqualTo(status);
    assertThat(response.headers().firstValue("content-type")).hasValue("application/problem+json");
    assertThat(Json.MAPPER.readTree(response.body()).path("code").stringValue()).isEqualTo(code);
  }

  @Test
  void healthNeedsNoToken() throws Exception {
    assertThat(send("GET", "/healthz", null, "").statusCode()).isEqualTo(200);
  }

  @Test
  void aStrangerWhoSaysNothingIsDropped() throws IOException {
    rig.limits("authenticate_within = '100ms'");
    try (Socket socket = socket()) {
      assertThat(socket.getInputStream().read()).isEqualTo(-1);
    }
  }

  @Test
  void anOversizedBodyIsRefusedBeforeItIsSent() throws IOException {
    try (Socket socket = socket()) {
      socket
          .getOutputStream()
          .write(
              "POST /api/v1/gateway.ping HTTP/1.1\r\nAuthorization: Bearer %s\r\nContent-Length: 99999999\r\n\r\n"
                  .formatted(rig.token(Role.OWNER).token())
                  .getBytes(UTF_8));
      assertThat(socket.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 413");
    }
  }

  @Test
  void aWebSocketThatAnswersNoHeartbeatIsDropped() throws IOException {
    rig.limits("heartbeat_every = '50ms'", "drop_silent_after = '200ms'");
    try (Socket socket = socket()) {
      String head =
          "GET /rpc HTTP/1.1\nHost: localhost\nUpgrade: websocket\nConnection: Upgrade\nSec-WebSocket-Version: 13\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\nAuthorization: Bearer "
              + rig.token(Role.OWNER).token()
              + "\n\n";
      socket.getOutputStream().write(head.replace("\n", "\r\n").getBytes(UTF_8));
      assertThat(socket.getInputStream().readAllBytes())
          .asString(StandardCharsets.ISO_8859_1)
          .startsWith("HTTP/1.1 101")
          .endsWith("no-heartbeat");
    }
  }
}
