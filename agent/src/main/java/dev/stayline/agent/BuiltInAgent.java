package dev.stayline.agent;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A small ACP v1 coding agent that needs only a provider. It finds the model bridge through its
 * environment.
 */
public final class BuiltInAgent implements StdioPeer.Methods {
  private static final String SESSION_ID = "builtin";

  private final StdioPeer client = new StdioPeer();
  private final List<String> models =
      System.getenv().getOrDefault("STAYLINE_MODELS", "").lines().toList();

  // A process has one session.
  private volatile @Nullable ModelContext context;
  private volatile Path folder = Path.of("");
  private volatile @Nullable String model = models.isEmpty() ? null : models.getFirst();
  private volatile @Nullable Turn turn;

  private BuiltInAgent() {}

  public static void main(String[] args) throws IOException {
    BuiltInAgent agent = new BuiltInAgent();
    agent.client.serve(agent);
  }

  @Override
  public @Nullable Callable<Object> request(String method, JsonNode params) {
    return switch (method) {
      case "initialize" ->
          () ->
              Map.of(
                  "protocolVersion", 1,
                  "agentInfo", Map.of("name", "stayline-builtin", "version", Release.VERSION),
                  "agentCapabilities",
                      Map.of(
                          "promptCapabilities",
                          Map.of("embeddedContext", true),
                          "sessionCapabilities",
                          Map.of("resume", Map.of(), "systemPrompt", Map.of())));
      case "session/new", "session/resume" -> () -> open(params, method.equals("session/resume"));
      case "session/set_config_option" ->
          () -> {
            model = Json.text(params, "value");
            return options();
          };
      case "session/prompt" -> prompt(params);
      default -> null;
    };
  }

  private JsonNode open(JsonNode params, boolean resume) throws IOException {
    folder = Path.of(Json.text(params, "cwd", ""));
    String instructions =
        ("You are a coding agent, working in the folder %s. Use the tools to look before you change anything, make the smallest change that does the job, and check it. "
                + "The user approves each use of a tool. Answer briefly.\n\n%s")
            .formatted(
                folder,
                Content.plainText(params.at("/systemPrompt/content").valueStream().toList()))
            .strip();
    context = new ModelContext(Path.of(variable("STAYLINE_CONTEXT")), instructions, resume);
    return options().put("sessionId", SESSION_ID);
  }

  private ObjectNode options() {
    ObjectNode result = Json.object();
    if (!models.isEmpty()) {
      ArrayNode choices =
          result
              .putArray("configOptions")
              .addObject()
              .put("id", "model")
              .put("name", "Model")
              .put("category", "model")
              .put("type", "select")
              .put("currentValue", model)
              .putArray("options");
      models.forEach(name -> choices.addObject().put("value", name).put("name", name));
    }
    return result;
  }

  /** The turn exists before this returns, so that a cancel which follows at once finds it. */
  private Callable<Object> prompt(JsonNode params) {
    Turn next = new Turn(client, SESSION_ID);
    turn = next;
    String text =
        params
            .path("prompt")
            .valueStream()
            .map(block ->
                Content.plainText(block)
                    + (block.at("/resource/text").isString()
                        ? "\n" + Json.text(block.path("resource"), "text")
                        : ""))
            .collect(joining("\n"));
    return () ->
        Map.of(
            "stopReason",
            next.run(text, requireNonNull(context), new Tools(folder), provider(), model));
  }

  private static ProviderClient provider() {
    return new ProviderClient(
        variable("STAYLINE_MODEL_PROVIDER"),
        variable("STAYLINE_MODEL_URL"),
        variable("STAYLINE_MODEL_KEY"),
        variable("STAYLINE_MODEL_API").equals("openai-chat") ? new ChatApi() : new ResponsesApi());
  }

  private static String variable(String name) {
    return Optional.ofNullable(System.getenv(name))
        .orElseThrow(() ->
            ErrorCode.AGENT_UNAVAILABLE.because(
                "%s is not set. This agent runs under Stayline, with a provider", name));
  }

  @Override
  public void cancel(String sessionId) {
    Optional.ofNullable(turn).ifPresent(Turn::cancel);
  }
}
