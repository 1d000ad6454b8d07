package dev.stayline.core.agent.known;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.agent.AgentKind;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import tools.jackson.databind.node.ObjectNode;

/** OpenCode, which allows everything as it comes. It runs the hook from a plugin. */
final class OpenCode implements KnownAgent {
  private static final String PLUGIN = "opencode-plugin.js";

  /**
   * With any plugin, OpenCode first waits for npm, which without a network tries for over a minute.
   * The plugin keeps these from its commands.
   */
  private static final Map<String, String> IMPATIENT_NPM =
      Map.of("npm_config_fetch_retries", "0", "npm_config_fetch_timeout", "8000");

  /** The most that OpenCode asks for in a reply. It keeps this much of the context free. */
  private static final long MAX_OUTPUT_TOKENS = 32_000;

  @Override
  public String name() {
    return "opencode";
  }

  @Override
  public Pattern program() {
    return KnownAgent.programOrPackage("opencode", "opencode-ai");
  }

  @Override
  public boolean callsItself(String name) {
    return name.equals("OpenCode");
  }

  @Override
  public Optional<AgentKind> kind() {
    return Optional.of(
        AgentKind.known(
            name(),
            "OpenCode",
            "opencode acp",
            "npm install -g opencode-ai",
            "run `opencode auth login`"));
  }

  @Override
  public boolean needsModel() {
    return true;
  }

  @Override
  public void useBridge(BridgeWiring wiring) {
    BridgeWiring.Route route = wiring.route;
    if (route.models().isEmpty()) {
      return;
    }
    wiring.editJson(
        "OPENCODE_CONFIG_CONTENT",
        config -> {
          String first = BridgeWiring.NAME + "/" + route.models().getFirst();
          config.put("model", first).put("small_model", first);
          config.putArray("enabled_providers").add(BridgeWiring.NAME);
          config.withObjectProperty("provider").set(BridgeWiring.NAME, providerFor(route));
        });
  }

  private static ObjectNode providerFor(BridgeWiring.Route route) {
    record Sdk(String npm, String version, long usualContext) {}
    Sdk sdk =
        switch (route.api()) {
          case OPENAI_CHAT -> new Sdk("@ai-sdk/openai-compatible", "/v1", 128_000);
          case OPENAI_RESPONSES -> new Sdk("@ai-sdk/openai", "/v1", 128_000);
          case ANTHROPIC -> new Sdk("@ai-sdk/anthropic", "/v1", 200_000);
          case GEMINI -> new Sdk("@ai-sdk/google", "/v1beta", 1_000_000);
        };
    ObjectNode provider = Json.object().put("npm", sdk.npm());
    provider
        .putObject("options")
        .put("baseURL", route.address() + sdk.version())
        .put("apiKey", "{env:" + BridgeWiring.KEY + "}");
    // With no limit it never compacts a conversation, and with no modalities it drops pictures.
    long context = requireNonNullElse(route.provider().contextTokens(), sdk.usualContext());
    boolean images = !Boolean.TRUE.equals(route.provider().textOnly());
    ObjectNode model = Json.object().put("attachment", images);
    model
        .putObject("limit")
        .put("context", context)
        .put("output", Math.min(MAX_OUTPUT_TOKENS, context / 4));
    model
        .putObject("modalities")
        .set("input", Json.tree(images ? List.of("text", "image") : List.of("text")))
        .putArray("output")
        .add("text");
    route.models().forEach(name -> provider.withObjectProperty("models").set(name, model));
    return provider;
  }

  @Override
  public void prepare(Set<String> needs, LaunchPlan plan) {
    try {
      plan.files.put(
          PLUGIN, IOUtils.toString(requireNonNull(OpenCode.class.getResource(PLUGIN)), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    plan.editJson(
        "OPENCODE_CONFIG_CONTENT",
        config ->
            config
                .withArrayProperty("plugin")
                .add(plan.hook.folder().resolve(PLUGIN).toUri().toString()));
    List<String> unset =
        IMPATIENT_NPM.keySet().stream().filter(name -> plan.variable(name).isEmpty()).toList();
    unset.forEach(name -> plan.env.put(name, IMPATIENT_NPM.get(name)));
    plan.env.put("STAYLINE_START_ONLY", String.join(" ", unset));
  }
}
