package dev.stayline.acp;

import dev.stayline.protocol.Release;
import dev.stayline.protocol.json.Json;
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
    List<Login> logins) {

  /** What an agent may or may not be able to do. */
  public enum Ability {
    LOAD("/loadSession", ""),
    RESUME("/sessionCapabilities/resume", "/session"),
    IMAGES("/promptCapabilities/image", "/session/prompt/image"),
    AUDIO("/promptCapabilities/audio", "/session/prompt/audio"),
    EMBEDDED_CONTEXT("/promptCapabilities/embeddedContext", "/session/prompt/embeddedContext"),
    MCP_HTTP("/mcpCapabilities/http", "/session/mcp/http"),
    MCP_SSE("/mcpCapabilities/sse", "");

    private final String v1Pointer;
    private final String v2Pointer;

    Ability(String v1Pointer, String v2Pointer) {
      this.v1Pointer = v1Pointer;
      this.v2Pointer = v2Pointer;
    }

    private boolean isIn(JsonNode result) {
      return isSet(result.at("/agentCapabilities" + v1Pointer))
          || (!v2Pointer.isEmpty() && isSet(result.at("/capabilities" + v2Pointer)));
    }

    private static boolean isSet(JsonNode flag) {
      return flag.isObject() || flag.booleanValue(false);
    }
  }

  /**
   * A way to log in.
   *
   * @param arguments if not empty, the agent's command with these added logs in at a terminal
   */
  public record Login(String description, List<String> arguments) {}

  /** Offers the highest version. An agent reads the fields of the version that it picks. */
  public static AgentCall offer() {
    ObjectNode info =
        Json.object()
            .put("name", "stayline")
            .put("title", "Stayline")
            .put("version", Release.VERSION);
    ObjectNode params =
        Json.object().put("protocolVersion", 2).set("info", info).set("clientInfo", info);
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
        result.path("authMethods").valueStream().map(Handshake::login).toList());
  }

  public Handshake {
    // In a fixed order, so that equal handshakes are stored as equal bytes.
    abilities = new TreeSet<>(abilities);
  }

  private static Login login(JsonNode method) {
    return new Login(
        Json.text(method, "description", Json.text(method, "name", "")).strip(),
        method
            .path("args")
            .valueStream()
            .filter(JsonNode::isString)
            .map(JsonNode::stringValue)
            .toList());
  }

  public boolean can(Ability ability) {
    return abilities.contains(ability);
  }

  public boolean canRestore() {
    return can(Ability.LOAD) || can(Ability.RESUME);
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
