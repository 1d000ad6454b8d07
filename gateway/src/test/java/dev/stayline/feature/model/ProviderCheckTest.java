package dev.stayline.feature.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.stayline.boot.Rig;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GatewayOperations.Diagnosis;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProviderOperations;
import dev.stayline.protocol.operation.ProviderOperations.Named;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.node.ObjectNode;

class ProviderCheckTest {
  private static final String KEY = "sk-the-right-key-0123";

  @RegisterExtension final Rig rig = new Rig();
  private String url;

  @BeforeEach
  void startProvider() throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", ProviderCheckTest::answer);
    server.start();
    rig.own(() -> server.stop(0));
    url = "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private static void answer(HttpExchange call) throws IOException {
    String path = call.getRequestURI().getPath();
    String body = new String(call.getRequestBody().readAllBytes(), UTF_8);
    String key = String.valueOf(call.getRequestHeaders().getFirst("Authorization"));
    if (path.startsWith("/site")) {
      reply(call, 200, "<html>");
    } else if (!path.matches("/v1/(models|chat/completions|realtime/calls)")) {
      reply(call, 404, "404 page not found");
    } else if (!key.endsWith(KEY)) {
      reply(call, 401, "{'error':{'message':'Incorrect API key: %s'}}".formatted(key));
    } else if (path.endsWith("models")) {
      reply(call, 200, "{'data':[{'id':'small'},{'id':'large:latest'}]}");
    } else if (path.endsWith("calls")) {
      reply(call, 400, "{'error':{'message':'No offer'}}");
    } else if (body.contains("small")) {
      reply(call, 200, "{'choices':[]}");
    } else {
      reply(call, 404, "{'error':{'message':'The model does not exist'}}");
    }
  }

  private static void reply(HttpExchange call, int status, String body) throws IOException {
    try (call) {
      call.sendResponseHeaders(status, 0);
      call.getResponseBody().write(body.replace('\'', '"').getBytes(UTF_8));
    }
  }

  /** Returns what is wrong with a provider that is right but for these members. */
  private String faults(String members) {
    ObjectNode provider =
        Json.object()
            .put("name", "p")
            .put("api", "openai-chat")
            .put("baseUrl", url + "/v1")
            .put("apiKey", KEY)
            .set("models", Json.array().add("small"));
    provider.setAll(json("{" + members.replace("URL", url) + "}"));
    rig.client().call("provider.set", provider).join();
    return faultsIn(rig.call(CheckOperations.PROVIDER, new Named("p")));
  }

  private String profileFaults(String profile) {
    rig.client().call("profile.set", json(profile).put("name", "mine")).join();
    return faultsIn(rig.call(CheckOperations.PROFILE, new Named("mine")));
  }

  private static ObjectNode json(String text) {
    return Json.MAPPER.readTree(text.replace('\'', '"')).asObject();
  }

  private static String faultsIn(Diagnosis diagnosis) {
    return diagnosis.checks().stream()
        .filter(check -> check.health() != Health.OK)
        .map(check -> check.name() + ": " + check.message() + ". " + check.remedy())
        .collect(joining("\n"));
  }

  @Test
  void eachMistakeInAProviderIsNamed() {
    assertThat(faults("'voice':'realtime','models':['small','large']")).isEmpty();
    assertThat(faults("'apiKey':'sk-the-wrong-key-0123'"))
        .startsWith("key:")
        .contains("Incorrect API key")
        .doesNotContain("wrong-key");
    assertThat(faults("'baseUrl':'http://127.0.0.1:1'")).startsWith("address:").contains("reached");
    assertThat(faults("'baseUrl':'URL'")).contains("lacks /v1", "Use " + url + "/v1");
    assertThat(faults("'baseUrl':'URL/v1/chat/completions'")).endsWith("use " + url + "/v1");
    assertThat(faults("'baseUrl':'URL/site'")).startsWith("address:").contains("web page");
    assertThat(faults("'api':'openai-responses'")).contains("It has the API openai-chat");
    assertThat(faults("'models':['huge']")).startsWith("model:").contains("It has small, large");
    assertThat(faults("'models':['small','huge']")).contains("does not list huge");
    assertThat(faults("'models':[]")).contains("No model is named", "It has small");
    assertThat(faults("'voice':'live'")).startsWith("voice:").contains("no live voice");
  }

  @Test
  void eachMistakeInAProfileIsNamed() {
    faults("");
    assertThat(profileFaults("{'agent':'v1','provider':'p'}")).isEmpty();
    assertThat(profileFaults("{'agent':'v1','provider':'p','model':'huge'}")).startsWith("model:");
    assertThat(profileFaults("{'agent':'broken'}")).startsWith("agent:").contains("no licence");
    assertThat(profileFaults("{'agent':'logged-out'}")).contains("stayline login mine");
    faults("'api':'anthropic'");
    profileFaults("{'agent':'claude','provider':'p'}");
    faults("");
    assertThat(faultsIn(rig.call(CheckOperations.PROFILE, new Named("mine"))))
        .contains("claude speaks anthropic");
  }

  @Test
  void aProfileThatIsSavedAsItWasListedKeepsItsServers() throws IOException {
    String profile = "{'name':'mine','agent':'v1','mcpServers':[{'name':'s','command':'real'}]}";
    rig.client().call("profile.set", json(profile)).join();
    rig.call(
        ProviderOperations.SET_PROFILE,
        rig.call(ProviderOperations.PROFILES, None.NONE).profiles().getFirst());
    rig.talk("mine");
    assertThat(rig.received("session/new").toString()).contains("\"real\"");
  }
}
