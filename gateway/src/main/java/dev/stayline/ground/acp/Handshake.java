package dev.stayline.ground.acp;

import dev.stayline.protocol.Release;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AgentOperations.LoginMethod;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** An agent's answer to {@code initialize}, the same for both versions. Stored with its session. */
public record Handshake(
    int protocolVersion,
    @Nullable String name,
    @Nullable String version,
    Set<Ability> abilities,
    List<LoginMethod> logins,
    @Nullable JsonNode meta,
    @Nullable JsonNode capabilityMeta) {
  public static final int NEWEST = 2;

  /** What an agent may or may not be able to do. */
  public enum Ability {
    LOAD("/loadSession", ""),
    RESUME("/sessionCapabilities/resume", "/session"),
    IMAGES("/promptCapabilities/image", "/session/prompt/image"),
    AUDIO("/promptCapabilities/audio", "/session/prompt/audio"),
    EMBEDDED_CONTEXT("/promptCapabilities/embeddedContext", "/session/prompt/embeddedContext"),
    MCP_HTTP("/mcpCapabilities/http", "/session/mcp/http"),
    MCP_SSE("/mcpCapabilities/sse", ""),
    SYSTEM_PROMPT("/sessionCapabilities/systemPrompt", "/session/systemPrompt"),
    FORK("/sessionCapabilities/fork", "/session/fork"),
    LIST("/sessionCapabilities/list", "/session"),
    LOGOUT("/auth/logout", "");

    private final String v1Pointer;
    private final String v2Pointer;

    Ability(String v1Pointer, String v2Pointer) {
      this.v1Pointer = v1Pointer;
      this.v2Pointer = v2Pointer;
    }

    private boolean isIn(JsonNode result) {
      // In v2, an agent that can log in can log out.
      return (this == LOGOUT && result.at("/authMethods/0").has("methodId"))
          || isSet(result.at("/agentCapabilities" + v1Pointer))
          || (!v2Pointer.isEmpty() && isSet(result.at("/capabilities" + v2Pointer)));
    }

    private static boolean isSet(JsonNode flag) {
      return flag.isObject() || flag.booleanValue(false);
    }
  }

  /**
   * Offers a version and those below it. An agent reads the fields of the version that it picks.
   */
  public static AgentCall offer(int version) {
    ObjectNode info =
        Json.object()
            .put("name", "stayline")
            .put("title", "Stayline")
            .put("version", Release.VERSION);
    ObjectNode params =
        Json.object().put("protocolVersion", version).set("info", info).set("clientInfo", info);
    ObjectNode elicitation = Json.object().set("form", Json.object()).set("url", Json.object());
    params
        .putObject("capabilities")
        .set("elicitation", elicitation)
        .putObject("auth")
        .putObject("terminal");
    ObjectNode v1 = params.putObject("clientCapabilities").set("elicitation", elicitation);
    v1.putObject("auth").put("terminal", true);
    v1.putObject("session").putObject("configOptions").putObject("boolean");
    return new AgentCall("initialize", params);
  }

  public static Handshake of(JsonNode result) {
    JsonNode info = result.has("info") ? result.path("info") : result.path("agentInfo");
    int version = result.path("protocolVersion").intValue(0);
    // Some agents echo the version that they were offered, and then speak v1.
    boolean echoed = version == 2 && result.has("agentCapabilities") && !result.has("capabilities");
    return new Handshake(
        echoed ? 1 : version,
        Json.text(info, "name"),
        Json.text(info, "version"),
        Arrays.stream(Ability.values())
            .filter(ability -> ability.isIn(result))
            .collect(Collectors.toSet()),
        result.path("authMethods").valueStream().map(Handshake::login).toList(),
        Json.member(result, "_meta"),
        Json.member(
            result.path(result.has("capabilities") ? "capabilities" : "agentCapabilities"),
            "_meta"));
  }

  public Handshake {
    // In a fixed order, so that equal handshakes are stored as equal bytes.
    abilities = new TreeSet<>(abilities);
    // Jackson gives an absent tree as the null node.
    meta = meta instanceof ObjectNode ? meta : null;
    capabilityMeta = capabilityMeta instanceof ObjectNode ? capabilityMeta : null;
  }

  private static LoginMethod login(JsonNode method) {
    String id = Json.text(method, "methodId", Json.text(method, "id", ""));
    ObjectNode env = Json.object();
    if (method.path("env") instanceof ObjectNode v1) {
      env.setAll(v1);
    } else {
      method
          .path("env")
          .forEach(v2 -> env.put(Json.text(v2, "name", ""), Json.text(v2, "value", "")));
    }
    return new LoginMethod(
        id,
        Json.text(method, "name", id),
        Json.text(method, "description"),
        "terminal".equals(Json.text(method, "type")),
        method
            .path("args")
            .valueStream()
            .filter(JsonNode::isString)
            .map(JsonNode::stringValue)
            .toList(),
        env.isEmpty() ? null : env);
  }

  public boolean can(Ability ability) {
    return abilities.contains(ability);
  }

  public boolean canRestore() {
    return can(Ability.LOAD) || can(Ability.RESUME);
  }

  /** Says whether it can tell a conversation's history as it restores that. */
  public boolean canReplay() {
    return can(protocolVersion == 1 ? Ability.LOAD : Ability.RESUME);
  }

  /** Says whether it takes a prompt in the middle of a turn. */
  public boolean canSteer() {
    return meta != null && meta.at("/steering/supported").booleanValue(false);
  }

  /** Returns the dialect to go on in, or nothing if the agent chose a version unknown here. */
  public Optional<Dialect> dialect() {
    return switch (protocolVersion) {
      case 1 -> Optional.of(Dialect.V1);
      case 2 -> Optional.of(Dialect.V2);
      default -> Optional.empty();
    };
  }
}
