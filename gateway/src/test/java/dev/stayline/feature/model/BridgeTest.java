package dev.stayline.feature.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.stayline.boot.Rig;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.ModelUsed;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.ReadEvents;
import dev.stayline.protocol.operation.SessionDetail;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The model bridge, called with the address and the credential of a real process. */
class BridgeTest {
  private static final String KEY = "sk-the-real-key-0123456789";

  private record Received(String line, Headers headers, String body) {}

  @RegisterExtension final Rig rig = new Rig();
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final List<Received> received = new CopyOnWriteArrayList<>();
  private volatile HttpHandler behaviour = reply(200, "application/json", "{}");
  private HttpServer provider;
  private Rig.Talk talk;
  private String address;
  private String credential;

  @BeforeEach
  void startProvider() throws IOException {
    provider =
        HttpServer.create(
            new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0),
            0,
            "/",
            exchange -> {
              received.add(
                  new Received(
                      exchange.getRequestMethod() + " " + exchange.getRequestURI(),
                      exchange.getRequestHeaders(),
                      new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
              try (exchange) {
                behaviour.handle(exchange);
              }
            });
    provider.setExecutor(Thread::startVirtualThread);
    provider.start();
  }

  @AfterEach
  void stopProvider() {
    http.shutdownNow();
    provider.stop(0);
  }

  private static HttpHandler reply(int status, String type, String body) {
    return exchange -> {
      exchange
          .getResponseHeaders()
          .putAll(
              Map.of(
                  "Content-Type",
                  List.of(type),
                  "Retry-After",
                  List.of("7"),
                  "Set-Cookie",
                  List.of("a=b"),
                  "Location",
                  List.of("/elsewhere")));
      exchange.sendResponseHeaders(status, 0);
      exchange.getResponseBody().write(body.replace('\'', '"').getBytes(UTF_8));
    };
  }

  private JsonNode call(String operation, String params) {
    return StaylineClient.waitFor(
        rig.client().call(operation, Json.MAPPER.readTree(params.replace('\'', '"'))));
  }

  private String baseUrl() {
    return "http://127.0.0.1:" + provider.getAddress().getPort() + "/base";
  }

  private void setProfile(String more) {
    call("profile.set", "{'name':'mine','agent':'v1','provider':'p'" + more + "}");
  }

  private void open(String api, String profile) {
    call(
        "provider.set",
        "{'name':'p','api':'%s','baseUrl':'%s','apiKey':'%s'}".formatted(api, baseUrl(), KEY));
    setProfile(profile);
    talk = rig.talk("mine");
    address = talk.ask("env STAYLINE_MODEL_URL").replaceFirst("/v1$", "");
    credential = talk.ask("env STAYLINE_MODEL_KEY");
  }

  private String work() {
    String turn = talk.send("until " + rig.gate());
    talk.reach(SessionState.RUNNING);
    return turn;
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(address + path))
        .header("Authorization", "Bearer " + credential)
        .POST(HttpRequest.BodyPublishers.ofString("x".repeat(400)));
  }

  private HttpResponse<String> send(HttpRequest.Builder request) {
    return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
  }

  private HttpResponse<String> chat() {
    return send(request("/v1/chat/completions"));
  }

  private List<ModelUsed> uses(int count) {
    return Rig.eventually()
        .until(
            () ->
                rig
                    .call(EventOperations.READ, new ReadEvents(talk.id(), null, null, null))
                    .events()
                    .stream()
                    .map(Event::payload)
                    .filter(ModelUsed.class::isInstance)
                    .map(ModelUsed.class::cast)
                    .toList(),
            all -> all.size() == count);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          openai-chat      | /v1/chat/completions | /base/chat/completions | Authorization  | data: {'usage':{'prompt_tokens':11,'completion_tokens':7}}~~data: [DONE]
          openai-responses | /v1/responses        | /base/responses        | Authorization  | data: {'type':'response.completed','response':{'usage':{'input_tokens':11,'output_tokens':7}}}
          anthropic        | /v1/messages?beta=true | /base/v1/messages?beta=true | x-api-key | data: {'message':{'usage':{'input_tokens':1,'cache_read_input_tokens':10,'output_tokens':1}}}~~data: {'usage':{'output_tokens':7}}~~data: {'type':'message_stop'}
          gemini           | /v1beta/models/m:streamGenerateContent?key=own&alt=sse | /base/v1beta/models/m:streamGenerateContent?alt=sse | x-goog-api-key | data: {'candidates':[{'finishReason':'STOP'}],'usageMetadata':{'promptTokenCount':11,'candidatesTokenCount':4,'thoughtsTokenCount':3}}
          gemini           | /v1beta/models/m:generateContent | /base/v1beta/models/m:generateContent | x-goog-api-key | {~'usageMetadata':{'promptTokenCount':11,~'candidatesTokenCount':7}}
          """)
  void theKeyIsAddedTheReplyPassesAndItsTokensAreCounted(
      String api, String path, String atProvider, String keyHeader, String body) {
    String whole = body.replace("~", "\r\n") + "\r\n\r\n";
    behaviour =
        reply(200, body.startsWith("data") ? "text/event-stream" : "application/json", whole);
    open(api, "");
    work();
    var response = send(request(path).headers("Cookie", "c=d", "anthropic-version", "1"));
    assertThat(response.body()).isEqualTo(whole.replace('\'', '"'));
    assertThat(response.headers().map()).containsKey("retry-after").doesNotContainKey("set-cookie");
    var sent = received.getFirst();
    assertThat(sent.line()).isEqualTo("POST " + atProvider);
    assertThat(sent.headers().getFirst(keyHeader)).endsWith(KEY);
    assertThat(sent.headers().entrySet().toString())
        .contains("Anthropic-version")
        .doesNotContain(credential, "Cookie");
    assertThat(uses(1))
        .containsExactly(new ModelUsed("p", 200, 11, 7, false, whole.length(), null));
    assertThat(talk.get().spending())
        .isEqualTo(new SessionDetail.Spending(1, 400 + whole.length(), 11, 7));
  }

  @Test
  void onlyThatProcessReachesOnlyThosePaths() throws IOException {
    assertThat(call("gateway.capabilities", "{}").toString()).doesNotContain("model-bridge");
    open("openai-chat", "");
    assertThat(call("gateway.capabilities", "{}").toString()).contains("model-bridge");
    String others = rig.talk("mine").ask("env STAYLINE_MODEL_KEY");
    String turn = work();
    assertThat(
            Stream.of(
                    request("/v1/chat/completions").setHeader("Authorization", "Bearer " + others),
                    request("/v1/chat/completions").setHeader("Authorization", "Bearer " + KEY),
                    request("/v1/files"),
                    request("/v1/responses"),
                    request("/v1/chat/completions/../../files"),
                    request("/v1/chat/completions").DELETE())
                .map(this::send))
        .extracting(HttpResponse::statusCode)
        .containsExactly(401, 401, 404, 404, 404, 404);
    assertThat(received).isEmpty();

    rig.restart();
    assertThat(chat().statusCode()).isEqualTo(200);
    Files.createFile(rig.gate());
    talk.heard().endOf(turn);
    Files.delete(rig.gate());
    talk.sleep();
    work();
    assertThat(chat().statusCode()).as("the address of the earlier process").isEqualTo(403);
    assertThat(talk.get().spending().calls()).isEqualTo(1);
  }

  @Test
  void aRedirectIsRefusedNoCallIsRepeatedAndNoErrorQuotesTheKey() {
    open("openai-chat", "");
    work();
    behaviour = reply(307, "text/plain", "");
    assertThat(chat())
        .satisfies(response ->
            assertThat(response.statusCode() + response.body()).contains("502", "redirect"));
    behaviour = reply(429, "application/json", "{'error':'slow down, " + KEY + "'}");
    assertThat(chat())
        .satisfies(response ->
            assertThat(response.statusCode() + response.body())
                .isEqualTo("429{\"error\":\"slow down, [key]\"}"));
    behaviour =
        _ -> {
          throw new IOException("The connection is dropped");
        };
    assertThat(chat().statusCode()).isEqualTo(502);
    assertThat(received).hasSize(3);
    assertThat(uses(3)).allMatch(use -> use.inputTokens() == 0);

    behaviour =
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          for (byte each : ("é " + KEY + " sk-").getBytes(UTF_8)) {
            exchange.getResponseBody().write(each);
            exchange.getResponseBody().flush();
          }
        };
    assertThat(chat().body()).isEqualTo("é [key] sk-");
  }

  @ParameterizedTest
  @CsvSource({"true,true", "true,false", "false,true", "false,false"})
  void aCancelOrAnAgentThatHangsUpAbortsTheCallAtTheProvider(boolean cancel, boolean replying)
      throws Exception {
    open("openai-chat", "");
    try (var raw = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
      call(
          "provider.set",
          "{'name':'p','api':'openai-chat','baseUrl':'http://127.0.0.1:%d'}"
              .formatted(raw.getLocalPort()));
      work();
      var response =
          http.sendAsync(
              request("/v1/chat/completions").build(), HttpResponse.BodyHandlers.ofInputStream());
      try (var call = raw.accept()) {
        var in = call.getInputStream();
        for (int body = 0; body < 400; ) {
          body = in.read() == 'x' ? body + 1 : 0;
        }
        if (replying) {
          call.getOutputStream()
              .write(
                  "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n9\r\ndata: {}\n\r\n"
                      .getBytes(UTF_8));
          assertThat(response.join().body().readNBytes(9)).asString().isEqualTo("data: {}\n");
        }
        if (cancel) {
          talk.cancel();
        } else {
          http.shutdownNow();
        }
        call.setSoTimeout(60_000);
        assertThat(in.read()).isEqualTo(-1);
      }
      assertThat(uses(1).getFirst())
          .extracting(ModelUsed::estimated, ModelUsed::inputTokens)
          .containsExactly(true, 100L);
      assertThatThrownBy(() -> response.join().body().readAllBytes())
          .as("it does not pass for a whole reply")
          .isInstanceOfAny(IOException.class, CompletionException.class);
    }
  }

  @ParameterizedTest
  @CsvSource({"maxCalls,2,calls", "maxTokens,30,tokens", "maxBytes,1000,bytes"})
  void aBudgetStopsCallsUntilItIsRaised(String limit, int amount, String unit) {
    behaviour =
        reply(200, "application/json", "{'usage':{'prompt_tokens':10,'completion_tokens':5}}");
    open("openai-chat", ",'%s':%d".formatted(limit, amount));
    // No turn is under way, as when a subagent or a background command goes on after one.
    for (int i = 1; i <= 2; i++) {
      assertThat(chat().statusCode()).isEqualTo(200);
      uses(i);
    }
    rig.restart();
    assertThat(chat().body()).contains("budget-spent", amount + " " + unit);
    setProfile("");
    assertThat(chat().statusCode()).isEqualTo(200);
    assertThat(received).hasSize(3);
  }

  private List<String> notices() {
    return rig
        .call(EventOperations.READ, new ReadEvents(talk.id(), null, null, null))
        .events()
        .stream()
        .map(Event::payload)
        .filter(SessionNotice.class::isInstance)
        .map(notice -> ((SessionNotice) notice).message())
        .toList();
  }

  @ParameterizedTest
  @CsvSource({"true,false,error", "true,true,end_turn", "false,false,error"})
  void aCutReplyIsCountedAndFailsItsTurnUnlessTheAgentAsksAgain(
      boolean restart, boolean asksAgain, String stopReason) throws Exception {
    CompletableFuture<Void> over = new CompletableFuture<>();
    behaviour =
        exchange -> {
          reply(200, "text/event-stream", "data: {}\n\n".repeat(3)).handle(exchange);
          exchange.getResponseBody().flush();
          over.join();
        };
    open("openai-chat", "");
    String turn = work();
    var response =
        http.send(
            request("/v1/chat/completions").build(), HttpResponse.BodyHandlers.ofInputStream());
    assertThat(response.body().readNBytes(30)).hasSize(30);
    if (restart) {
      rig.restart();
    }
    over.complete(null);
    assertThat(uses(1)).containsExactly(new ModelUsed("p", 200, 100, 3, true, 30, true));
    assertThat(talk.get().spending()).isEqualTo(new SessionDetail.Spending(1, 430, 100, 3));
    assertThat(notices()).last().asString().contains("cut off");
    if (asksAgain) {
      behaviour = reply(200, "text/event-stream", "data: [DONE]\n\n");
      chat();
    }
    Files.createFile(rig.gate());
    assertThat(talk.settle().stopReason()).as("after a retry, if it failed").isEqualTo("end_turn");
    assertThat(talk.heard().endOf(turn).stopReason()).isEqualTo(stopReason);
  }

  @Test
  void theUserIsToldOnceOfAnAgentThatGoesAroundTheBridgeAndOfAContextThatOllamaCuts() {
    behaviour =
        reply(
            200,
            "application/json",
            "{'system_fingerprint':'fp_ollama','usage':{'prompt_tokens':4096}}");
    open("openai-chat", "");
    for (int words : List.of(4000, 9000, 9000)) {
      send(
          request("/v1/chat/completions")
              .POST(HttpRequest.BodyPublishers.ofString("word ".repeat(words))));
    }
    uses(3);
    assertThat(notices())
        .satisfiesExactly(
            first -> assertThat(first).contains("no budget holds"),
            second -> assertThat(second).contains("4096 tokens", "OLLAMA_CONTEXT_LENGTH"));
  }

  @Test
  void aKeyIsNeverReadBackAndFollowsNoChangeOfAddress() throws Exception {
    open("openai-chat", "");
    work();
    call(
        "provider.set",
        "{'name':'p','api':'openai-chat','baseUrl':'%s/','models':['m']}".formatted(baseUrl()));
    chat();
    call(
        "provider.set",
        "{'name':'q','api':'gemini','baseUrl':'%s','apiKey':'%s'}".formatted(baseUrl(), KEY));
    call(
        "provider.set",
        "{'name':'p','api':'openai-chat','baseUrl':'%s/other'}".formatted(baseUrl()));
    chat();
    assertThat(received)
        .extracting(each -> each.headers().getFirst("Authorization"))
        .containsExactly("Bearer " + KEY, null);
    assertThat(call("provider.list", "{}").findValues("hasKey"))
        .extracting(JsonNode::booleanValue)
        .containsExactly(false, true);
    assertThat(
            Stream.of("provider.list", "profile.list", "audit.list", "gateway.doctor", "agent.list")
                .map(operation -> call(operation, "{}").toString()))
        .noneMatch(reply -> reply.contains(KEY));
    assertThat(
            Rig.sh(
                rig.home.folder(),
                "grep -rlsD skip " + KEY + " . || echo nowhere; stat -c %a sealing.key"))
        .isEqualTo("nowhere\n600\n");
    assertThat(talk.refusal("workspace.read", "'path':'home/sealing.key'"))
        .isEqualTo("outside-workspace");
    assertThat(talk.call("workspace.search", "'text':'" + KEY + "'").path("matches")).isEmpty();
  }
}
