package dev.stayline.agent;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** An ACP v1 agent with a script in place of a model, for trying Stayline with no account. */
public final class DemoAgent implements StdioPeer.Methods {
  private final StdioPeer client = new StdioPeer();
  private final Map<String, Path> folders = new ConcurrentHashMap<>();
  private final Map<String, DemoTurn> turns = new ConcurrentHashMap<>();

  private DemoAgent() {}

  public static void main(String[] args) throws IOException {
    DemoAgent agent = new DemoAgent();
    agent.client.serve(agent);
  }

  @Override
  public @Nullable Callable<Object> request(String method, JsonNode params) {
    String sessionId = Json.text(params, "sessionId", "demo-" + Ids.next());
    return switch (method) {
      case "initialize" ->
          () ->
              Map.of(
                  "protocolVersion", 1,
                  "agentInfo",
                      Map.of(
                          "name",
                          "stayline-demo",
                          "title",
                          "Demo (scripted)",
                          "version",
                          Release.VERSION),
                  "agentCapabilities", Map.of("sessionCapabilities", Map.of("resume", Map.of())),
                  "authMethods", List.of());
      // A script has no context, so resuming is as good as starting.
      case "session/new", "session/resume" ->
          () -> {
            folders.put(sessionId, Path.of(Json.text(params, "cwd", "")));
            return Map.of("sessionId", sessionId);
          };
      case "session/prompt" ->
          prompt(sessionId, Content.plainText(params.path("prompt").valueStream().toList()));
      default -> null;
    };
  }

  private Callable<Object> prompt(String sessionId, String text) {
    Path folder = folders.get(sessionId);
    if (folder == null) {
      return () -> {
        throw ErrorCode.INVALID_PARAMS.because("There is no session %s", sessionId);
      };
    }
    DemoTurn turn = new DemoTurn(client, sessionId, folder);
    turns.put(sessionId, turn);
    return () -> Map.of("stopReason", turn.play(text));
  }

  @Override
  public void cancel(String sessionId) {
    Optional.ofNullable(turns.get(sessionId)).ifPresent(DemoTurn::cancel);
  }
}
