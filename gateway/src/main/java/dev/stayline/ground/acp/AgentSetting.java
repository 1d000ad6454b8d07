package dev.stayline.ground.acp;

import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.StringNode;

/** A setting, and the request that changes it. Stored with its session. */
public record AgentSetting(Setting setting, Via via) {
  /** Config options supersede the two older mechanisms, which some agents still have alone. */
  public enum Via {
    CONFIG_OPTION,
    MODE,
    MODEL
  }

  public AgentSetting withValue(JsonNode value) {
    return new AgentSetting(setting.withValue(value), via);
  }

  /** Reads the settings in the result of opening a session. */
  public static List<AgentSetting> allIn(JsonNode result) {
    List<AgentSetting> older = new ArrayList<>();
    String mode = Json.text(result.path("modes"), "currentModeId");
    if (mode != null) {
      older.add(
          older(
              Setting.MODE,
              "Mode",
              mode,
              choices(result.path("modes").path("availableModes"), "id"),
              Via.MODE));
    }
    String model = Json.text(result.path("models"), "currentModelId");
    if (model != null) {
      older.add(
          older(
              Setting.MODEL,
              "Model",
              model,
              choices(result.path("models").path("availableModels"), "modelId"),
              Via.MODEL));
    }
    return withOptions(older, result.path("configOptions"));
  }

  /** Replaces the config options among {@code current} with a new full list. */
  public static List<AgentSetting> withOptions(List<AgentSetting> current, JsonNode configOptions) {
    List<AgentSetting> options =
        configOptions
            .valueStream()
            .filter(option -> option.hasNonNull("currentValue"))
            .map(AgentSetting::option)
            .toList();
    Stream<AgentSetting> kept =
        current.stream()
            .filter(older ->
                older.via() != Via.CONFIG_OPTION
                    && options.stream()
                        .noneMatch(option ->
                            older.setting().id().equals(option.setting().category())
                                || older.setting().id().equals(option.setting().id())));
    return Stream.concat(options.stream(), kept).toList();
  }

  private static AgentSetting older(
      String id, String name, String value, List<Setting.Choice> choices, Via via) {
    return new AgentSetting(
        new Setting(id, name, null, id, StringNode.valueOf(value), choices), via);
  }

  private static AgentSetting option(JsonNode option) {
    String id = Json.text(option, "configId", Json.text(option, "id", ""));
    return new AgentSetting(
        new Setting(
            id,
            Json.text(option, "name", id),
            Json.text(option, "description"),
            Json.text(option, "category"),
            option.path("currentValue"),
            choices(option.path("options"), "value")),
        Via.CONFIG_OPTION);
  }

  private static List<Setting.Choice> choices(JsonNode list, String valueKey) {
    return list.valueStream()
        .flatMap(
            entry -> entry.has("options") ? entry.path("options").valueStream() : Stream.of(entry))
        .map(entry ->
            new Setting.Choice(
                Json.text(entry, valueKey, ""),
                Json.text(entry, "name", ""),
                Json.text(entry, "description")))
        .toList();
  }
}
