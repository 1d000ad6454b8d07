package dev.stayline.cli;

import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.CreateToken;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Streams a few turns from a scripted agent to an editor and a page. A start-up cache keeps what
 * Java learns from that, so a new gateway compiles the way of an event once, and at once.
 */
final class Rehearsal implements WebSocket.Listener {
  private static final int TURNS = 3;
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  /** It answers each prompt with a burst of chunks, and then with single ones. */
  private static final String AGENT =
      """
      say() {
        sed 's|.*|{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"These are the words of chunk &. "}}}}|'
      }
      while read -r line; do
        case $line in
          *'"initialize"'*) result='{"protocolVersion":1}' ;;
          *'"session/new"'*) result='{"sessionId":"s"}' ;;
          *'"session/prompt"'*)
            seq 50000 | say
            for n in $(seq 300); do echo "$n" | say; done
            result='{"stopReason":"end_turn"}' ;;
          *) continue ;;
        esac
        id=${line#*'"id":'}
        printf '{"jsonrpc":"2.0","id":%s,"result":%s}\\n' "${id%%,*}" "$result"
      done
      """;

  private final BlockingQueue<String> replies = new LinkedBlockingQueue<>();
  private final StringBuilder message = new StringBuilder();

  private Rehearsal() {}

  /** Call it before the gateway starts. */
  static void addAgentTo(Home home) throws IOException {
    Files.createDirectories(home.folder());
    Files.writeString(
        home.configFile(),
        "agents.rehearsal.command = " + Json.MAPPER.writeValueAsString(List.of("sh", "-c", AGENT)));
  }

  static void run(URI gateway, Connection local, Path project)
      throws IOException, InterruptedException {
    String token =
        local
            .call(GatewayOperations.CREATE_TOKEN, new CreateToken("rehearsal", null))
            .join()
            .token();
    String id =
        local
            .call(SessionOperations.CREATE, new CreateSession("rehearsal", project.toString()))
            .join()
            .sessionId();
    Rehearsal editor = new Rehearsal();
    HttpClient http = HttpClient.newHttpClient();
    try (Connection page = Connection.open(new Endpoint.Remote(gateway, token), _ -> {})) {
      WebSocket socket =
          http.newWebSocketBuilder()
              .header("Authorization", "Bearer " + token)
              .buildAsync(URI.create("ws://%s/acp".formatted(gateway.getAuthority())), editor)
              .join();
      Map<String, Object> session =
          Map.of("sessionId", id, "cwd", project.toString(), "mcpServers", List.of());
      editor.call(socket, "initialize", Map.of("protocolVersion", 1));
      editor.call(socket, "session/load", session);
      for (int turn = 1; turn <= TURNS; turn++) {
        if (turn == TURNS) {
          page.call(EventOperations.ATTACH, new EventOperations.Attach(id, null, null)).join();
        }
        editor.call(
            socket,
            "session/prompt",
            Map.of("sessionId", id, "prompt", List.of(Content.text("Go on"))));
      }
    } finally {
      http.shutdownNow();
    }
  }

  private void call(WebSocket socket, String method, Map<String, Object> params)
      throws IOException, InterruptedException {
    socket
        .sendText(
            Json.MAPPER.writeValueAsString(
                Map.of("jsonrpc", "2.0", "id", 1, "method", method, "params", params)),
            true)
        .join();
    String reply = replies.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    if (reply == null || !Json.treeOrMissing(reply).has("result")) {
      throw new IOException("The rehearsal's %s was answered with %s".formatted(method, reply));
    }
  }

  @Override
  public @Nullable CompletionStage<?> onText(WebSocket socket, CharSequence part, boolean last) {
    message.append(part);
    if (last) {
      if (message.indexOf("\"method\":") < 0) {
        replies.add(message.toString());
      }
      message.setLength(0);
    }
    socket.request(1);
    return null;
  }
}
