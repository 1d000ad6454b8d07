package dev.stayline.door.acp;

import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AgentOperations.AgentDescription;
import dev.stayline.protocol.operation.AgentOperations.Feature;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** ACP v1. */
record V1Format(ClientCapabilities abilities) implements AcpFormat {
  private static final Set<String> STOP_REASONS =
      Set.of(TurnEnded.END_TURN, TurnEnded.CANCELLED, "max_tokens", "max_turn_requests", "refusal");
  private static final Set<String> OPTION_KINDS =
      Set.of("allow_once", "allow_always", "reject_once", "reject_always");

  @Override
  public int version() {
    return 1;
  }

  @Override
  public JsonNode initialized(AgentDescription agent, AcpService.Location location) {
    List<Feature> features = agent.features();
    ObjectNode result = AcpFormat.introduce(agent, 1, "agentInfo", "agentCapabilities");
    ObjectNode capabilities =
        result.withObjectProperty("agentCapabilities").put("loadSession", true);
    capabilities
        .putObject("promptCapabilities")
        .put("image", features.contains(Feature.IMAGES))
        .put("audio", features.contains(Feature.AUDIO))
        .put("embeddedContext", features.contains(Feature.EMBEDDED_CONTEXT));
    capabilities
        .putObject("mcpCapabilities")
        .put("http", features.contains(Feature.MCP_HTTP))
        .put("sse", features.contains(Feature.MCP_SSE));
    ObjectNode sessions = capabilities.putObject("sessionCapabilities");
    List.of("list", "resume", "close").forEach(sessions::putObject);
    if (agent.role() == Role.OWNER) {
      sessions.putObject("delete");
      if (features.contains(Feature.LOGOUT)) {
        capabilities.putObject("auth").putObject("logout");
      }
    }
    return result.set("authMethods", authMethods(agent, location));
  }

  @Override
  public ObjectNode opened(SessionDetail session) {
    ObjectNode result = Json.object();
    if (!session.settings().isEmpty()) {
      result.set("configOptions", configOptions(session.settings()));
    }
    mode(session.settings())
        .ifPresent(mode ->
            result
                .putObject("modes")
                .set("currentModeId", mode.value())
                .set("availableModes", AcpFormat.choices(mode, "id")));
    return result;
  }

  static Optional<Setting> mode(List<Setting> settings) {
    return settings.stream()
        .filter(setting -> Setting.MODE.equals(setting.category()) && setting.value().isString())
        .findFirst();
  }

  @Override
  public ObjectNode permission(RequestOpened request) {
    ObjectNode params =
        request.params().isObject() ? request.params().deepCopy().asObject() : Json.object();
    if (params.has("toolCall")) {
      return params;
    }
    JsonNode subject = params.path("subject");
    ObjectNode call =
        subject.path("toolCall").isObject()
            ? V1ToolCalls.fields(subject.path("toolCall"))
            : Json.object()
                .put("toolCallId", Json.text(subject, "toolCallId", request.requestId()));
    if (subject.has("command")) {
      call.put("kind", "execute").set("rawInput", subject);
    }
    // v1 has no place for the request's own title, and the command says more than "Run command?".
    call.put("title", Json.text(call, "title", request.subject()));
    params
        .withArrayProperty("options")
        .removeIf(option -> !OPTION_KINDS.contains(Json.text(option, "kind", "")));
    return params.set("toolCall", call).without(List.of("subject", "title", "description"));
  }

  @Override
  public Optional<JsonNode> childUpdate(JsonNode params) {
    return Optional.empty();
  }

  @Override
  public Translator newTranslator() {
    return new V1Translator(this);
  }

  /** Returns the reply to a prompt, or throws the failure that stands for it. */
  static JsonNode promptResult(TurnEnded end) {
    V2Format.failureOf(end)
        .ifPresent(failure -> {
          throw new StaylineException(failure);
        });
    return (end.result() instanceof ObjectNode said ? said : Json.object())
        .put(
            "stopReason",
            STOP_REASONS.contains(end.stopReason()) ? end.stopReason() : TurnEnded.END_TURN);
  }
}
