package dev.stayline.door.mcp;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/** The rules of MCP's Streamable HTTP that the official client never puts to the test. */
class McpRouteTest {
  private static final String MODERN =
      "'_meta':{'io.modelcontextprotocol/protocolVersion':'%s','io.modelcontextprotocol/clientCapabilities':{}}";

  @RegisterExtension final Rig rig = new Rig();
  private final HttpClient http = HttpClient.newHttpClient();
  private String token;

  @AfterEach
  void closeClient() {
    http.shutdownNow();
  }

  private HttpResponse<Stream<String>> post(String query, String body, String... headers) {
    token = token == null ? rig.token(Role.DRIVER).token() : token;
    var request =
        HttpRequest.newBuilder(URI.create(rig.gateway().url() + "/mcp" + query))
            .headers("Authorization", "Bearer " + token, "Content-Type", "application/json")
            .POST(
                HttpRequest.BodyPublishers.ofString(
                    ("{'jsonrpc':'2.0'," + body + "}").replace('\'', '"')));
    return http.sendAsync(
            (headers.length == 0 ? request : request.headers(headers)).build(),
            HttpResponse.BodyHandlers.ofLines())
        .join();
  }

  private String outcome(String query, String body, String... headers) {
    var response = post(query, body, headers);
    JsonNode json = Json.MAPPER.readTree(response.body().collect(joining()));
    return (response.statusCode()
            + " "
            + json.at("/error/code").asString("")
            + json.path("code").asString(""))
        .strip();
  }

  @Test
  void eachMistakeHasItsStatusAndCode() {
    String list = "'id':1,'method':'tools/list'";
    String modern = list + ",'params':{" + MODERN + "}";
    String version = "MCP-Protocol-Version";
    assertThat(
            List.of(
                outcome("", list),
                outcome("?toolset=all", list),
                outcome("", list, version, "1999-01-01"),
                outcome("", "'id':1,'method':'resources/list'"),
                outcome("", "'id':1,'method':'tools/call','params':{'name':'gateway_stop'}"),
                outcome("", "'id':1,'method':'tools/call','params':7"),
                outcome(
                    "",
                    modern.formatted("2026-07-28"),
                    version,
                    "2026-07-28",
                    "Mcp-Method",
                    "tools/list"),
                outcome(
                    "",
                    modern.formatted("2026-07-28"),
                    version,
                    "2026-07-28",
                    "Mcp-Method",
                    "tools/call"),
                outcome(
                    "",
                    modern.formatted("2099-01-01"),
                    version,
                    "2099-01-01",
                    "Mcp-Method",
                    "tools/list"),
                outcome("", list, "Origin", "https://example.org")))
        .containsExactly(
            "200",
            "400 invalid-params",
            "400 -32020",
            "200 -32601",
            "200 -32602",
            "200 -32602",
            "200",
            "400 -32020",
            "400 -32022",
            "403 wrong-origin");
  }

  @Test
  void aCancelEndsOnlyItsOwnClientsWait() throws IOException {
    var talk = rig.talk("v1");
    talk.send("until " + rig.gate());
    String wait =
        "'id':5,'method':'tools/call','params':{'name':'session_wait','arguments':{'sessionId':'%s','seconds':600},'_meta':{'progressToken':1}}"
            .formatted(talk.id());
    var mine = post("", wait, "Mcp-Session-Id", "mine");
    var theirs = post("", wait, "Mcp-Session-Id", "theirs");
    post(
        "",
        "'method':'notifications/cancelled','params':{'requestId':5}",
        "Mcp-Session-Id",
        "mine");
    assertThat(mine.body()).noneMatch(line -> line.contains("\"result\""));
    Files.createFile(rig.gate());
    assertThat(theirs.body()).anyMatch(line -> line.contains("\"stopReason\":\"end_turn\""));
  }
}
