package dev.stayline.core.agent.known;

import dev.stayline.core.agent.AgentKind;
import dev.stayline.core.agent.NpmPackage;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** GitHub Copilot CLI. It takes the hook as a plugin. */
final class Copilot implements KnownAgent {
  @Override
  public String name() {
    return "copilot";
  }

  @Override
  public Pattern program() {
    return KnownAgent.programOrPackage("copilot", "@github/copilot");
  }

  @Override
  public boolean callsItself(String name) {
    return name.equals("Copilot");
  }

  @Override
  public Optional<AgentKind> kind() {
    return Optional.of(
        AgentKind.known(
            name(),
            "GitHub Copilot",
            "copilot --acp",
            new NpmPackage("@github/copilot", "1.0.102", false, null),
            "run `copilot login`"));
  }

  @Override
  public List<Api> apis() {
    return List.of(Api.OPENAI_CHAT, Api.OPENAI_RESPONSES, Api.ANTHROPIC);
  }

  @Override
  public boolean needsModel() {
    return true;
  }

  @Override
  public void useBridge(BridgeWiring wiring) throws IOException {
    BridgeWiring.Route route = wiring.route;
    wiring.clear(
        "COPILOT_PROVIDER_API_KEY_COMMAND",
        "COPILOT_PROVIDER_BEARER_TOKEN",
        "COPILOT_PROVIDER_HEADERS",
        "COPILOT_PROVIDER_MODEL_ID",
        "COPILOT_PROVIDER_WIRE_MODEL");
    wiring.env.putAll(
        Map.of(
            "COPILOT_PROVIDER_BASE_URL",
            route.url(),
            "COPILOT_PROVIDER_API_KEY",
            route.credential(),
            "COPILOT_PROVIDER_TYPE",
            route.api().isOpenAi() ? "openai" : "anthropic",
            "COPILOT_PROVIDER_WIRE_API",
            route.api() == Api.OPENAI_RESPONSES ? "responses" : "completions",
            "COPILOT_PROVIDER_TRANSPORT",
            "http"));
    route.models().stream().findFirst().ifPresent(model -> wiring.env.put("COPILOT_MODEL", model));
    Optional.ofNullable(route.provider().contextTokens())
        .ifPresent(tokens ->
            wiring.env.put("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", Long.toString(tokens * 3 / 4)));
    // The user's own providers.json can offer models that go around the bridge.
    Path noProviders = wiring.settingsFolder.resolve("copilot-providers.json");
    if (Files.notExists(noProviders)) {
      Files.createDirectories(wiring.settingsFolder);
      PrivateFile.write(noProviders, "{}");
    }
    wiring.env.put("COPILOT_PROVIDERS_CONFIG", noProviders.toString());
  }

  @Override
  public void listOwnFiles(OwnFiles own) {
    own.writes(
        own.folder("COPILOT_HOME", own.home().resolve(".copilot")),
        "settings.json",
        "config.json",
        "mcp-config.json",
        "lsp-config.json",
        "providers.json",
        "permissions-config.json",
        "hooks/",
        "installed-plugins/",
        "extensions/",
        "agents/",
        "skills/",
        "pkg/");
    own.variable("COPILOT_PROVIDERS_CONFIG").map(Path::of).ifPresent(own::reads);
    own.logsInWith(
        own.variable("COPILOT_GITHUB_TOKEN").isPresent()
            ? "COPILOT_GITHUB_TOKEN"
            : "(GH|GITHUB)_TOKEN");
  }

  @Override
  public void prepare(Set<String> needs, LaunchPlan plan) {
    ObjectNode file = Json.object().put("version", 1);
    Map.of("PreToolUse", "call", "SessionStart", "start")
        .forEach((event, argument) ->
            file.withObjectProperty("hooks")
                .putArray(event)
                .addObject()
                .put("type", "command")
                .put("bash", plan.hook.command(argument))
                .set("timeoutSec", plan.hook.handler(argument).path("timeout")));
    plan.files.put("hooks.json", file.toString());
    plan.files.put(
        "plugin.json",
        Json.object().put("name", "stayline-rules").put("hooks", "hooks.json").toString());
    plan.arguments.addAll(List.of("--plugin-dir", plan.hook.folder().toString()));
  }

  @Override
  public Optional<String> obstacle(boolean wrapped) {
    return Optional.of("it is started through another program, so it cannot be given a plugin")
        .filter(_ -> wrapped);
  }

  /** It says an error in one chunk, where a model's words come a few at a time. */
  @Override
  public Optional<String> errorIn(JsonNode lastChunk) {
    return Optional.of(Content.plainText(lastChunk.path("content")))
        .filter(text -> text.matches("(?s)Error: .{8,}"))
        .map(text -> text.substring("Error: ".length()));
  }

  @Override
  public Optional<List<String>> resumeCommand(String agentSessionId) {
    return Optional.of(List.of("copilot", "--resume=" + agentSessionId));
  }
}
