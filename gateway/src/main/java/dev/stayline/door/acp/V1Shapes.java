package dev.stayline.door.acp;

import dev.stayline.acp.Handshake;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionOperations.SessionPage;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The gateway's own records in the form that ACP v1 gives them. */
final class V1Shapes {
  private V1Shapes() {}

  /** Loading, resuming and listing are the gateway's doing. The rest is the agent's to say. */
  static JsonNode initialized(Optional<Handshake> agent) {
    Predicate<Handshake.Ability> can =
        ability -> agent.filter(handshake -> handshake.can(ability)).isPresent();
    ObjectNode result = Json.object().put("protocolVersion", 1);
    ObjectNode capabilities = result.putObject("agentCapabilities").put("loadSession", true);
    capabilities
        .putObject("promptCapabilities")
        .put("image", can.test(Handshake.Ability.IMAGES))
        .put("audio", can.test(Handshake.Ability.AUDIO))
        .put("embeddedContext", can.test(Handshake.Ability.EMBEDDED_CONTEXT));
    capabilities
        .putObject("mcpCapabilities")
        .put("http", can.test(Handshake.Ability.MCP_HTTP))
        .put("sse", can.test(Handshake.Ability.MCP_SSE));
    capabilities
        .putObject("sessionCapabilities")
        .set("list", Json.object())
        .set("resume", Json.object());
    result.putArray("authMethods");
    result
        .putObject("agentInfo")
        .put("name", agent.map(Handshake::name).orElse("stayline"))
        .put("version", agent.map(Handshake::version).orElse(Release.VERSION));
    result.putObject("_meta").put("stayline/version", Release.VERSION);
    return result;
  }

  /** The result of opening a session, without its id. */
  static ObjectNode opened(List<Setting> settings, boolean switches) {
    ObjectNode result = Json.object();
    if (!settings.isEmpty()) {
      result.set("configOptions", configOptions(settings, switches));
    }
    mode(settings)
        .ifPresent(mode ->
            result
                .putObject("modes")
                .set("currentModeId", mode.value())
                .set("availableModes", choices(mode, "id")));
    return result;
  }

  static Optional<Setting> mode(List<Setting> settings) {
    return settings.stream()
        .filter(setting -> Setting.MODE.equals(setting.category()) && setting.value().isString())
        .findFirst();
  }

  /** Leaves out boolean options unless the client has said that it shows {@code switches}. */
  static ArrayNode configOptions(List<Setting> settings, boolean switches) {
    ArrayNode options = Json.array();
    for (Setting setting : settings) {
      boolean isSwitch = setting.value().isBoolean();
      if (isSwitch ? switches : setting.value().isString()) {
        ObjectNode option =
            options
                .addObject()
                .put("id", setting.id())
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

  private static ArrayNode choices(Setting setting, String valueKey) {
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

  static JsonNode listed(SessionPage page) {
    ObjectNode result = Json.object().put("nextCursor", page.nextCursor());
    ArrayNode sessions = result.putArray("sessions");
    page.sessions()
        .forEach(session ->
            sessions
                .addObject()
                .put("sessionId", session.sessionId())
                .put("cwd", session.cwd())
                .put("title", session.title())
                .put("updatedAt", session.updatedAt()));
    return result;
  }

  /** Returns the reply to a prompt, or throws the failure that stands for it. */
  static JsonNode promptResult(TurnEnded end) {
    if (end.error() != null && !end.stopReason().equals(TurnEnded.CANCELLED)) {
      throw new StaylineException(end.error());
    }
    if (end.stopReason().equals(TurnEnded.INTERRUPTED)
        || end.stopReason().equals(TurnEnded.ERROR)) {
      throw ErrorCode.AGENT_EXITED.because("The turn did not finish (%s)", end.stopReason());
    }
    return (end.result() instanceof ObjectNode said ? said : Json.object())
        .put("stopReason", end.stopReason());
  }
}
