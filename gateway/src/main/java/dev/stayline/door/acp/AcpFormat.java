package dev.stayline.door.acp;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.Release;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AgentOperations.AgentDescription;
import dev.stayline.protocol.operation.AgentOperations.LoginMethod;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations.SessionPage;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The gateway's own records in the form that one client's version of ACP gives them. */
sealed interface AcpFormat permits V1Format, V2Format {
  /** Chooses by the parameters of {@code initialize}: the highest version that both sides have. */
  static AcpFormat of(JsonNode initialize) {
    return initialize.path("protocolVersion").intValue(1) >= 2
        ? new V2Format(ClientCapabilities.ofV2(initialize.path("capabilities")))
        : new V1Format(ClientCapabilities.ofV1(initialize.path("clientCapabilities")));
  }

  int version();

  ClientCapabilities abilities();

  /**
   * The gateway provides listing, resuming and closing sessions. The other capabilities are the
   * agent's.
   */
  JsonNode initialized(AgentDescription agent, AcpService.Location location);

  /** The result of opening a session, without its id. */
  ObjectNode opened(SessionDetail session);

  /** The parameters of a permission request, without the session's id. */
  ObjectNode permission(RequestOpened request);

  /** The parameters of an update from a child session, if this version has such things. */
  Optional<JsonNode> childUpdate(JsonNode params);

  Translator newTranslator();

  /** The parameters of an elicitation, without the session or request that it is tied to. */
  default ObjectNode elicitation(JsonNode given) {
    ObjectNode params = given.isObject() ? given.deepCopy().asObject() : Json.object();
    params.put("mode", Json.text(params, "mode", "form"));
    if (version() == 2 && params.path("requestedSchema") instanceof ObjectNode form) {
      form.put("type", "object").putIfAbsent("properties", Json.object());
    }
    return params.without(List.of("sessionId", "requestId"));
  }

  default ArrayNode configOptions(List<Setting> settings) {
    ArrayNode options = Json.array();
    for (Setting setting : settings) {
      boolean isSwitch = setting.value().isBoolean();
      if (isSwitch
          ? abilities().switches()
          : setting.value().isString() && !setting.choices().isEmpty()) {
        ObjectNode option =
            options
                .addObject()
                .put(version() == 1 ? "id" : "configId", setting.id())
                .put("name", setting.name())
                .put("description", setting.description())
                .put("category", setting.category());
        option.put("type", isSwitch ? "boolean" : "select").set("currentValue", setting.value());
        if (!isSwitch) {
          option.set("options", choices(setting, "value"));
        }
      }
    }
    return options;
  }

  /**
   * A login at a terminal runs the client's command for {@code stayline acp}, which then runs the
   * agent's.
   */
  default ArrayNode authMethods(AgentDescription agent, AcpService.Location location) {
    ArrayNode methods = Json.array();
    for (LoginMethod login : agent.logins()) {
      if (!login.terminal()
          || (abilities().terminalLogins() && location == AcpService.Location.SAME_MACHINE)) {
        ObjectNode method =
            methods
                .addObject()
                .put(version() == 1 ? "id" : "methodId", login.id())
                .put("name", login.name())
                .put("description", login.description());
        if (login.terminal()) {
          method.put("type", "terminal").putArray("args").add("--login=" + login.id());
        } else if (version() == 2) {
          method.put("type", "agent");
        }
      }
    }
    return methods;
  }

  static ArrayNode choices(Setting setting, String valueKey) {
    ArrayNode choices = Json.array();
    setting
        .choices()
        .forEach(choice ->
            choices
                .addObject()
                .put(valueKey, choice.value())
                .put("name", choice.name())
                .put("description", choice.description()));
    return choices;
  }

  /**
   * Begins the result of {@code initialize}. The agent's {@code _meta} announces its extension
   * methods, which are passed on.
   */
  static ObjectNode introduce(
      AgentDescription agent, int version, String infoKey, String capabilitiesKey) {
    ObjectNode result = Json.object().put("protocolVersion", version);
    result
        .putObject(infoKey)
        .put("name", requireNonNullElse(agent.name(), "stayline"))
        .put("version", requireNonNullElse(agent.version(), Release.VERSION));
    ObjectNode capabilities = result.putObject(capabilitiesKey);
    if (agent.capabilityMeta() instanceof ObjectNode meta) {
      capabilities.set("_meta", meta);
    }
    return result.set(
        "_meta",
        (agent.meta() instanceof ObjectNode meta ? meta.deepCopy() : Json.object())
            .put("stayline/version", Release.VERSION));
  }

  static JsonNode listed(SessionPage page) {
    ObjectNode result = Json.object().put("nextCursor", page.nextCursor());
    ArrayNode sessions = result.putArray("sessions");
    page.sessions().stream()
        .filter(session -> !session.raw())
        .forEach(session ->
            sessions
                .addObject()
                .put("sessionId", session.sessionId())
                .put("cwd", session.cwd())
                .put("title", session.title())
                .put("updatedAt", session.updatedAt()));
    return result;
  }
}
