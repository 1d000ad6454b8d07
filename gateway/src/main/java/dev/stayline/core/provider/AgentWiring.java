package dev.stayline.core.provider;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The environment that points an agent at the model bridge, in the words of each agent that is
 * known to read it.
 */
public final class AgentWiring {
  private static final String KEY = "STAYLINE_MODEL_KEY";
  private static final String NAME = "stayline";

  private AgentWiring() {}

  /** {@code models} are those to offer, the default first. */
  public static Map<String, String> of(
      Api api, String address, String credential, List<String> models) {
    String url = api.isOpenAi() ? address + "/v1" : address;
    Map<String, String> env =
        new HashMap<>(
            Map.of(
                "STAYLINE_MODEL_API",
                api.toString(),
                "STAYLINE_MODEL_URL",
                url,
                KEY,
                credential,
                "STAYLINE_MODELS",
                String.join("\n", models)));
    String prefix = api.isOpenAi() ? "OPENAI" : api.name();
    env.put(api == Api.GEMINI ? "GOOGLE_GEMINI_BASE_URL" : prefix + "_BASE_URL", url);
    env.put(prefix + "_API_KEY", credential);
    if (!models.isEmpty()) {
      env.put(prefix + "_MODEL", models.getFirst());
      env.put("OPENCODE_CONFIG_CONTENT", forOpenCode(api, url, models).toString());
    }
    if (api == Api.OPENAI_RESPONSES) {
      env.put("MODEL_PROVIDER", NAME);
      env.put("CODEX_CONFIG", forCodex(url, models).toString());
    }
    // A proxy that the user has set for the outside could not reach this address.
    String direct =
        Stream.of("127.0.0.1", System.getenv("NO_PROXY"), System.getenv("no_proxy"))
            .filter(Objects::nonNull)
            .distinct()
            .collect(joining(","));
    env.putAll(Map.of("NO_PROXY", direct, "no_proxy", direct));
    return env;
  }

  private static JsonNode forCodex(String url, List<String> models) {
    ObjectNode config = Json.object().put("model_provider", NAME);
    models.stream().findFirst().ifPresent(model -> config.put("model", model));
    config
        .putObject("model_providers")
        .putObject(NAME)
        .put("name", "Stayline")
        .put("base_url", url)
        .put("wire_api", "responses")
        .put("env_key", KEY);
    return config;
  }

  private static JsonNode forOpenCode(Api api, String url, List<String> models) {
    String first = NAME + "/" + models.getFirst();
    ObjectNode config = Json.object().put("model", first).put("small_model", first);
    config.putArray("enabled_providers").add(NAME);
    ObjectNode provider =
        config
            .putObject("provider")
            .putObject(NAME)
            .put(
                "npm",
                switch (api) {
                  case OPENAI_CHAT -> "@ai-sdk/openai-compatible";
                  case OPENAI_RESPONSES -> "@ai-sdk/openai";
                  case ANTHROPIC -> "@ai-sdk/anthropic";
                  case GEMINI -> "@ai-sdk/google";
                });
    provider
        .putObject("options")
        .put("baseURL", url + (api == Api.ANTHROPIC ? "/v1" : api == Api.GEMINI ? "/v1beta" : ""))
        .put("apiKey", "{env:" + KEY + "}");
    models.forEach(provider.putObject("models")::putObject);
    return config;
  }
}
