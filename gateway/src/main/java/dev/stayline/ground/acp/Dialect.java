package dev.stayline.ground.acp;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Writes what the gateway asks of an agent, in the version of ACP that the agent chose. */
public enum Dialect {
  V1,
  V2;

  /** The error code with which an agent says that its user must log in. */
  public static final int AUTH_REQUIRED = -32000;

  /**
   * The error code with which an agent says that it speaks no version as old as the one offered.
   */
  public static final int UNSUPPORTED_VERSION = -32022;

  public AgentCall logIn(String methodId) {
    return new AgentCall(
        this == V1 ? "authenticate" : "auth/login", Json.object().put("methodId", methodId));
  }

  public AgentCall logOut() {
    return new AgentCall(this == V1 ? "logout" : "auth/logout", Json.object());
  }

  public AgentCall newSession(String cwd, List<JsonNode> mcpServers) {
    return new AgentCall("session/new", place(cwd, mcpServers));
  }

  /** Restores a session's context and replays nothing. */
  public AgentCall resume(String sessionId, String cwd, List<JsonNode> mcpServers) {
    return new AgentCall("session/resume", place(cwd, mcpServers).put("sessionId", sessionId));
  }

  /** Restores a session's context, and replays its history. */
  public AgentCall load(String sessionId, String cwd, List<JsonNode> mcpServers) {
    ObjectNode params = place(cwd, mcpServers).put("sessionId", sessionId);
    return this == V1
        ? new AgentCall("session/load", params)
        : new AgentCall(
            "session/resume", params.set("replayFrom", Json.object().put("type", "start")));
  }

  /**
   * Copies a session, up to a message if one is named. An agent may ignore that, and not say so.
   */
  public AgentCall fork(
      String sessionId, @Nullable String messageId, String cwd, List<JsonNode> mcpServers) {
    ObjectNode params = place(cwd, mcpServers).put("sessionId", sessionId);
    if (messageId != null) {
      params.withObject("/_meta/jetbrains/air/fork").put("version", 1).put("messageId", messageId);
    }
    return new AgentCall("session/fork", params);
  }

  public AgentCall list(String cwd, @Nullable String cursor) {
    ObjectNode params = Json.object().put("cwd", cwd);
    return new AgentCall("session/list", cursor == null ? params : params.put("cursor", cursor));
  }

  /** Adds to the turn under way. If that has ended, the agent says so and starts no other. */
  public AgentCall steer(String sessionId, List<JsonNode> content) {
    ObjectNode params = prompt(sessionId, content).params().asObject();
    params.withObject("/_meta/steering").put("idleBehavior", "promptRequired");
    return new AgentCall("_session/steering", params);
  }

  /** Adds to the agent's own system prompt, in a call that opens or restores a session. */
  public AgentCall instructed(AgentCall opening, String instructions) {
    JsonNode prompt =
        Json.object()
            .put("mode", "append")
            .set("content", Json.array().add(Content.text(instructions)));
    return new AgentCall(opening.method(), opening.params().asObject().set("systemPrompt", prompt));
  }

  public AgentCall prompt(String sessionId, List<JsonNode> content) {
    return new AgentCall(
        "session/prompt", session(sessionId).set("prompt", Json.array().addAll(content)));
  }

  /** To be sent as a notification. */
  public AgentCall cancel(String sessionId) {
    return new AgentCall("session/cancel", session(sessionId));
  }

  public AgentCall set(String sessionId, AgentSetting target, JsonNode value) {
    ObjectNode params = session(sessionId);
    return switch (target.via()) {
      case MODE -> new AgentCall("session/set_mode", params.set("modeId", value));
      case MODEL -> new AgentCall("session/set_model", params.set("modelId", value));
      case CONFIG_OPTION -> {
        if (value.isBoolean() || this == V2) {
          params.put("type", value.isBoolean() ? "boolean" : "id");
        }
        yield new AgentCall(
            "session/set_config_option",
            params.put("configId", target.setting().id()).set("value", value));
      }
    };
  }

  private static ObjectNode session(String sessionId) {
    return Json.object().put("sessionId", sessionId);
  }

  private ObjectNode place(String cwd, List<JsonNode> mcpServers) {
    return Json.object()
        .put("cwd", cwd)
        .set("mcpServers", Json.array().addAll(mcpServers.stream().map(this::mcpServer).toList()));
  }

  /** Accepts either version's form. v1 requires the lists, and gives stdio no type. */
  private JsonNode mcpServer(JsonNode given) {
    ObjectNode server = given.deepCopy().asObject();
    boolean stdio = server.has("command");
    for (String list : stdio ? List.of("args", "env") : List.of("headers")) {
      server.putIfAbsent(list, Json.array());
    }
    if (stdio && this == V1) {
      server.remove("type");
    } else {
      server.putIfAbsent("type", StringNode.valueOf(stdio ? "stdio" : "http"));
    }
    return server;
  }
}
