package dev.stayline.door.acp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.stayline.boot.Rig;
import dev.stayline.ground.acp.Questions;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.rpc.RpcMessage;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import tools.jackson.databind.JsonNode;

/** An editor: plain ACP v1 on the JDK's WebSocket. */
public final class AcpClient implements WebSocket.Listener, AutoCloseable {
  final List<JsonNode> messages = new CopyOnWriteArrayList<>();
  public final CompletableFuture<Integer> closeStatus = new CompletableFuture<>();
  final AtomicInteger pings = new AtomicInteger();
  public JsonNode initialized;
  private final Map<Integer, CompletableFuture<JsonNode>> pending = new ConcurrentHashMap<>();
  private final StringBuilder partial = new StringBuilder();
  private final Rig rig;
  private WebSocket socket;

  private AcpClient(Rig rig) {
    this.rig = rig;
  }

  public static AcpClient connect(Rig rig, String agent, Role role) {
    return connect(rig, agent, rig.token(role).token());
  }

  public static AcpClient connect(Rig rig, String agent, String token) {
    var client = rig.own(new AcpClient(rig));
    var uri = URI.create(rig.gateway().url().replace("http", "ws") + "/acp?agent=" + agent);
    client.socket =
        HttpClient.newHttpClient()
            .newWebSocketBuilder()
            .header("Authorization", "Bearer " + token)
            .buildAsync(uri, client)
            .join();
    client.initialized =
        client
            .call(
                "initialize",
                Map.of(
                    "protocolVersion",
                    1,
                    "clientCapabilities",
                    Map.of("elicitation", Map.of("form", Map.of()))))
            .join()
            .path("result");
    return client;
  }

  /** Returns the whole reply. */
  public CompletableFuture<JsonNode> call(String method, Object params) {
    int id = pending.size();
    pending.put(id, new CompletableFuture<>());
    send(RpcMessage.request(id, method, params));
    return pending.get(id);
  }

  void send(byte[] message) {
    socket.sendText(new String(message, UTF_8), true).join();
  }

  public CompletableFuture<JsonNode> create() {
    return call("session/new", Map.of("cwd", rig.folder.toString(), "mcpServers", List.of()));
  }

  public String open() {
    return create().join().at("/result/sessionId").stringValue();
  }

  public JsonNode load(String sessionId) {
    return call("session/load", Map.of("sessionId", sessionId, "cwd", "/", "mcpServers", List.of()))
        .join();
  }

  public CompletableFuture<JsonNode> prompt(String sessionId, String text) {
    return call(
        "session/prompt", Map.of("sessionId", sessionId, "prompt", List.of(Content.text(text))));
  }

  public void choose(JsonNode request, String optionId) {
    send(RpcMessage.result(request.path("id"), Questions.selected(optionId)));
  }

  public List<JsonNode> all(String method) {
    return messages.stream()
        .filter(message -> method.equals(Json.text(message, "method")))
        .toList();
  }

  public JsonNode awaitMessage(String method) {
    return Rig.eventually().until(() -> all(method), found -> !found.isEmpty()).getFirst();
  }

  List<JsonNode> updates(String kind) {
    return all("session/update").stream()
        .map(message -> message.at("/params/update"))
        .filter(update -> kind.equals(Json.text(update, Update.KIND)))
        .toList();
  }

  public String text(String kind) {
    return updates(kind).stream()
        .map(update -> update.at("/content/text").stringValue())
        .collect(joining());
  }

  @Override
  public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
    partial.append(part);
    if (last) {
      JsonNode message = Json.MAPPER.readTree(partial.toString());
      partial.setLength(0);
      messages.add(message);
      if (!message.has("method")) {
        pending.get(message.path("id").intValue()).complete(message);
      }
    }
    from.request(1);
    return null;
  }

  @Override
  public CompletionStage<?> onPing(WebSocket from, ByteBuffer message) {
    pings.incrementAndGet();
    from.request(1);
    return null;
  }

  @Override
  public CompletionStage<?> onClose(WebSocket from, int status, String reason) {
    closeStatus.complete(status);
    return null;
  }

  @Override
  public void close() {
    socket.abort();
  }
}
