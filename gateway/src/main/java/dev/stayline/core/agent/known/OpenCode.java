package dev.stayline.core.agent.known;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.agent.AgentKind;
import dev.stayline.core.agent.NpmPackage;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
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
            new NpmPackage("opencode-ai", "1.19.5", true, null),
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
  public void listOwnFiles(OwnFiles own) {
    Path data = own.dataFolder().resolve("opencode");
    own.writes(data);
    own.generatesCodeIn(data.resolve("snapshot"), data.resolve("bin"));
    own.writes(own.stateFolder().resolve("opencode"));
    own.writes(
        own.configFolder().resolve("opencode"),
        "opencode.json",
        "opencode.jsonc",
        "config.json",
        "AGENTS.md",
        "package.json",
        "node_modules/",
        "plugin/",
        "plugins/",
        "tool/",
        "tools/",
        "command/",
        "commands/");
    own.takesAnyKey();
  }

  /** A plugin can slow its start, so it has none until there is a rule. */
  @Override
  public Set<String> needs(List<Rule> restrictions, Path folder) {
    return restrictions.isEmpty() ? Set.of() : Set.of(HOOK);
  }

  @Override
  public Map<String, String> variablesWithNoSession() {
    return IMPATIENT_NPM;
  }

  /** A process that was ended while npm ran leaves a lock, for which the next waits a minute. */
  private static void removeLocksOfTheDead(LaunchPlan plan) {
    Path state =
        plan.variable("XDG_STATE_HOME")
            .map(Path::of)
            .orElseGet(() -> Path.of(plan.variable("HOME").orElse("/"), ".local/state"));
    try {
      for (Path lock : Trees.children(state.resolve("opencode/locks"))) {
        JsonNode owner = Json.MAPPER.readTree(Files.readAllBytes(lock.resolve("meta.json")));
        if (owner.path("pid").isIntegralNumber()
            && ProcessHandle.of(owner.path("pid").longValue()).isEmpty()
            && isThisMachine(Json.text(owner, "hostname", ""))) {
          Trees.delete(lock);
        }
      }
    } catch (IOException | JacksonException e) {
      System.getLogger(OpenCode.class.getName()).log(Level.DEBUG, "OpenCode waits for its lock", e);
    }
  }

  /** Asking Java for the name would need it to resolve, which without a network it may not. */
  private static boolean isThisMachine(String name) throws IOException {
    Path own = Path.of("/proc/sys/kernel/hostname");
    return name.equals(
        Files.exists(own)
            ? Files.readString(own).strip()
            : InetAddress.getLocalHost().getHostName());
  }

  @Override
  public void prepare(Set<String> needs, LaunchPlan plan) {
    removeLocksOfTheDead(plan);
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

  @Override
  public Optional<List<String>> resumeCommand(String agentSessionId) {
    return Optional.of(List.of("opencode", "--session", agentSessionId));
  }

  @Override
  public boolean forksOnlyAtTheEnd() {
    return true;
  }
}
