package dev.stayline.door.acp;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AgentOperations.AgentDescription;
import dev.stayline.protocol.operation.AgentOperations.Feature;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** ACP v2. */
record V2Format(ClientCapabilities abilities) implements AcpFormat {
  @Override
  public int version() {
    return 2;
  }

  @Override
  public JsonNode initialized(AgentDescription agent, AcpService.Location location) {
    ObjectNode result = AcpFormat.introduce(agent, 2, "info", "capabilities");
    ObjectNode session = result.withObjectProperty("capabilities").putObject("session");
    ObjectNode prompt = session.putObject("prompt");
    ObjectNode mcp = session.putObject("mcp");
    for (Feature feature : agent.features()) {
      switch (feature) {
        case IMAGES -> prompt.putObject("image");
        case AUDIO -> prompt.putObject("audio");
        case EMBEDDED_CONTEXT -> prompt.putObject("embeddedContext");
        case MCP_HTTP -> mcp.putObject("http");
        case MCP_SSE, LOGOUT -> {}
      }
    }
    if (agent.role() == Role.OWNER) {
      session.putObject("delete");
      if (location != AcpService.Location.OTHER_MACHINE) {
        mcp.putObject("stdio");
      }
    }
    return result.set("authMethods", authMethods(agent, location));
  }

  @Override
  public ObjectNode opened(SessionDetail session) {
    ObjectNode result = Json.object().set("configOptions", configOptions(session.settings()));
    return session.commands() instanceof ArrayNode commands
        ? result.set("availableCommands", V2Updates.commands(commands))
        : result;
  }

  @Override
  public ObjectNode permission(RequestOpened request) {
    ObjectNode params =
        request.params().isObject() ? request.params().deepCopy().asObject() : Json.object();
    if (params.remove("toolCall") instanceof ObjectNode call) {
      params
          .putObject("subject")
          .put("type", "tool_call")
          .set("toolCall", V2Updates.toolCall(V2Updates.withoutNulls(call)));
    }
    return params.put("title", Json.text(params, "title", request.title()));
  }

  @Override
  public Optional<JsonNode> childUpdate(JsonNode params) {
    return params.path("update") instanceof ObjectNode update && params.path("sessionId").isString()
        ? Optional.of(params.deepCopy().asObject().set("update", V2Updates.ofChild(update)))
        : Optional.empty();
  }

  @Override
  public Translator newTranslator() {
    return new V2Translator(this);
  }

  /** Returns what went wrong with a turn, if anything did. */
  static Optional<Failure> failureOf(TurnEnded end) {
    if (end.stopReason().equals(TurnEnded.CANCELLED)) {
      return Optional.empty();
    }
    boolean unfinished =
        end.stopReason().equals(TurnEnded.INTERRUPTED) || end.stopReason().equals(TurnEnded.ERROR);
    return Optional.ofNullable(
        end.error() == null && unfinished
            ? ErrorCode.AGENT_EXITED
                .because("The turn did not finish (%s)", end.stopReason())
                .failure()
            : end.error());
  }
}
