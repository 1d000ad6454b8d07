package dev.stayline.core.agent.known;

import dev.stayline.core.agent.AgentKind;
import dev.stayline.core.agent.NpmPackage;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import dev.stayline.protocol.proof.Chain;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Codex's ACP adapter. No mode of it asks before reading, so it is given the hook. */
final class Codex implements KnownAgent {
  @Override
  public String name() {
    return "codex";
  }

  @Override
  public Pattern program() {
    return KnownAgent.programOrPackage("codex-acp", "@agentclientprotocol/codex-acp");
  }

  @Override
  public boolean callsItself(String name) {
    return name.endsWith("codex-acp");
  }

  @Override
  public Optional<AgentKind> kind() {
    return Optional.of(
        AgentKind.known(
            name(),
            "Codex",
            "codex-acp",
            new NpmPackage("@agentclientprotocol/codex-acp", "2.13.0", false, "codex"),
            "run `codex login`"));
  }

  @Override
  public List<Api> apis() {
    return List.of(Api.OPENAI_RESPONSES);
  }

  /** Codex asks for no login on a provider that has a key of its own. */
  @Override
  public void useBridge(BridgeWiring wiring) {
    BridgeWiring.Route route = wiring.route;
    // With these, the adapter could save the bridge's credential as the user's login.
    wiring.clear("DEFAULT_AUTH_REQUEST", "OPENAI_API_KEY");
    wiring.env.put("MODEL_PROVIDER", BridgeWiring.NAME);
    wiring.editJson(
        "CODEX_CONFIG",
        config -> {
          config.put("model_provider", BridgeWiring.NAME);
          route.models().stream().findFirst().ifPresent(model -> config.put("model", model));
          Optional.ofNullable(route.provider().contextTokens())
              .ifPresent(tokens -> config.put("model_context_window", tokens));
          config
              .withObjectProperty("model_providers")
              .putObject(BridgeWiring.NAME)
              .put("name", "Stayline")
              .put("base_url", route.url())
              .put("wire_api", "responses")
              .put("env_key", BridgeWiring.KEY);
        });
  }

  @Override
  public void listOwnFiles(OwnFiles own) {
    Path folder = own.folder("CODEX_HOME", own.home().resolve(".codex"));
    own.writes(
        folder,
        "config.toml",
        "hooks.json",
        ".env",
        "AGENTS.md",
        "rules/",
        "skills/",
        "plugins/",
        "packages/");
    own.generatesCodeIn(
        folder.resolve("shell_snapshots"), folder.resolve("tmp"), folder.resolve(".tmp"));
    own.installs(folder.resolve("skills/.system"));
    own.logsInWith("(OPENAI|CODEX)_API_KEY");
  }

  /** Without a bubblewrap that works, every command of its own would fail. */
  @Override
  public void useInPlaceOfBubblewrap(Path folder, LaunchPlan plan) {
    plan.env.put("PATH", folder + ":" + plan.variable("PATH").orElse("/usr/bin:/bin"));
  }

  @Override
  public void prepare(Set<String> needs, LaunchPlan plan) {
    plan.editJson(
        "CODEX_CONFIG",
        config -> {
          ObjectNode hooks = config.withObjectProperty("hooks");
          plan.hook.addTo(hooks);
          trustLast(hooks, "PreToolUse", "pre_tool_use", plan.hook.handler("call"));
          trustLast(hooks, "SessionStart", "session_start", plan.hook.handler("start"));
        });
  }

  /**
   * Codex runs a hook only if it has been told its hash, which is of this JSON with its keys in
   * order. No other hook is trusted by this, and nothing is saved.
   */
  private static void trustLast(ObjectNode hooks, String event, String label, ObjectNode handler) {
    ObjectNode identity = Json.object().put("event_name", label);
    identity.putArray("hooks").addObject().put("async", false).setAll(handler);
    hooks
        .withObjectProperty("state")
        .putObject(
            "/<session-flags>/config.toml:%s:%d:0".formatted(label, hooks.path(event).size() - 1))
        .put("trusted_hash", "sha256:" + Chain.hash(identity.toString()));
  }

  /** In ACP v1 an error is a last paragraph which, unlike the model's, has no message id. */
  @Override
  public Optional<String> errorIn(JsonNode lastChunk) {
    return Optional.of(Content.plainText(lastChunk.path("content")))
        .filter(text -> !lastChunk.hasNonNull("messageId") && text.endsWith("\n\n"))
        .filter(text -> !text.matches("(?s)(Warning|Config warning|\\*).*"));
  }

  @Override
  public Optional<List<String>> resumeCommand(String agentSessionId) {
    return Optional.of(List.of("codex", "resume", agentSessionId));
  }
}
