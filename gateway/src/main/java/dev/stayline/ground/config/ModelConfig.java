package dev.stayline.ground.config;

import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.ProviderOperations.SetProvider;
import dev.stayline.protocol.operation.ProviderOperations.VoiceApi;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The {@code [providers.NAME]} and {@code [profiles.NAME]} tables. */
public record ModelConfig(List<ProviderSpec> providers, List<Profile> profiles) {
  /** A provider, and where its key is to be found, if it has one. */
  public record ProviderSpec(
      SetProvider settings, @Nullable String keyVariable, @Nullable Path keyFile) {}

  static ModelConfig read(Section root) throws ConfigException {
    return new ModelConfig(
        root.section("providers").readEach(ModelConfig::provider),
        root.section("profiles").readEach(ModelConfig::profile));
  }

  private static ProviderSpec provider(Section table) throws ConfigException {
    table.withOnly(
        "api",
        "base_url",
        "models",
        "api_key_env",
        "api_key_file",
        "voice",
        "voice_model",
        "voice_name",
        "context_tokens",
        "text_only");
    Api api = table.oneOf("api", List.of(Api.values()));
    String baseUrl = table.text("base_url");
    if (api == null || baseUrl == null) {
      throw table.error(
          "needs an api and a base_url, such as api = \"openai-chat\" and base_url = \"http://127.0.0.1:11434/v1\"");
    }
    String variable = table.text("api_key_env");
    String file = table.text("api_key_file");
    if (variable != null && (file != null || !variable.matches("[A-Za-z_]\\w*"))) {
      throw table.error(
          "api_key_env",
          "must be the name of an environment variable, not the key itself, and cannot go with api_key_file");
    }
    try {
      return new ProviderSpec(
          new SetProvider(
              table.name(),
              api,
              baseUrl,
              table.texts("models", "must be a list of names, such as [\"qwen3-coder\"]"),
              null,
              table.oneOf("voice", List.of(VoiceApi.values())),
              table.text("voice_model"),
              table.text("voice_name"),
              amount(table, "context_tokens"),
              table.flag("text_only") ? true : null),
          variable,
          file == null ? null : table.resolve(file));
    } catch (StaylineException e) {
      throw table.error(e.getMessage());
    }
  }

  private static Profile profile(Section table) throws ConfigException {
    table.withOnly(
        "agent",
        "provider",
        "model",
        "instructions",
        "mcp_servers",
        "policy",
        "max_tokens",
        "max_calls",
        "max_bytes",
        "fallback");
    List<JsonNode> servers = table.section("mcp_servers").readEach(ModelConfig::mcpServer);
    List<Rule> rules = ConfigFile.rules(table, PolicyOperations.MAX_RULES);
    try {
      return new Profile(
          table.name(),
          table.text("agent"),
          table.text("provider"),
          table.text("model"),
          table.text("instructions"),
          servers,
          rules,
          amount(table, "max_tokens"),
          amount(table, "max_calls"),
          amount(table, "max_bytes"),
          table.texts("fallback", "must be a list of agents or profiles, such as [\"codex\"]"));
    } catch (StaylineException e) {
      throw table.error(e.getMessage());
    }
  }

  private static @Nullable Long amount(Section table, String key) throws ConfigException {
    return switch (table.value(key)) {
      case null -> null;
      case Long number when number >= 0 -> number;
      default -> throw table.error(key, "must be a whole number, without quotes");
    };
  }

  /** Returns it in ACP's form. */
  private static JsonNode mcpServer(Section table) throws ConfigException {
    String url = table.text("url");

    ObjectNode server = Json.object().put("name", table.name());
    if (url == null) {
      table.withOnly("command", "env", "url");
      List<String> command = ConfigFile.command(table);
      server
          .put("command", command.getFirst())
          .set("args", Json.tree(command.subList(1, command.size())));
    } else {
      table.withOnly("url", "headers");
      server.put("type", "http").put("url", url);
    }
    String pairs = url == null ? "env" : "headers";
    ArrayNode list = server.putArray(pairs);
    ConfigFile.env(table.section(pairs))
        .forEach((key, value) -> list.addObject().put("name", key).put("value", value));
    return server;
  }
}
