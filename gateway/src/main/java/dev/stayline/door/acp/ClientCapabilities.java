package dev.stayline.door.acp;

import dev.stayline.protocol.json.Json;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** What a client said that it can show. In v2 only elicitations and terminals are optional. */
record ClientCapabilities(
    Set<String> elicitationModes,
    boolean terminalLogins,
    boolean switches,
    boolean notices,
    boolean compaction) {
  static ClientCapabilities ofV1(JsonNode capabilities) {
    return new ClientCapabilities(
        modes(capabilities),
        capabilities.at("/auth/terminal").booleanValue(false),
        capabilities.at("/session/configOptions/boolean").isObject(),
        capabilities.at("/session/notices").isObject(),
        capabilities.at("/session/compaction").isObject());
  }

  static ClientCapabilities ofV2(JsonNode capabilities) {
    return new ClientCapabilities(
        modes(capabilities), capabilities.at("/auth/terminal").isObject(), true, true, true);
  }

  private static Set<String> modes(JsonNode capabilities) {
    JsonNode modes = capabilities.path("elicitation");
    return modes.propertyNames().stream().filter(modes::hasNonNull).collect(Collectors.toSet());
  }

  boolean canShow(JsonNode elicitation) {
    return elicitationModes.contains(Json.text(elicitation, "mode", "form"));
  }

  boolean showsLinks() {
    return elicitationModes.contains("url");
  }
}
