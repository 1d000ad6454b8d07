package dev.stayline.core.agent.known;

import dev.stayline.core.agent.AgentKind;
import dev.stayline.core.agent.NpmPackage;
import dev.stayline.ground.sandbox.Repositories;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import dev.stayline.protocol.operation.Quota;
import dev.stayline.protocol.text.Excerpt;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Claude's ACP adapter. It takes the hook among the settings with which a session is opened. */
final class Claude implements KnownAgent {
  @Override
  public String name() {
    return "claude";
  }

  @Override
  public Pattern program() {
    return KnownAgent.programOrPackage("claude-agent-acp", "@agentclientprotocol/claude-agent-acp");
  }

  @Override
  public boolean callsItself(String name) {
    return name.endsWith("claude-agent-acp");
  }

  @Override
  public Optional<AgentKind> kind() {
    return Optional.of(
        AgentKind.known(
            name(),
            "Claude",
            "claude-agent-acp",
            new NpmPackage("@agentclientprotocol/claude-agent-acp", "0.101.0", false, "claude"),
            "run `claude` and type /login"));
  }

  @Override
  public List<Api> apis() {
    return List.of(Api.ANTHROPIC);
  }

  @Override
  public void useBridge(BridgeWiring wiring) {
    // With this it takes no address, key or cloud from a settings.json.
    wiring.env.put("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST", "1");
    wiring.clear(
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_CUSTOM_HEADERS",
        "ANTHROPIC_UNIX_SOCKET",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CODE_USE_ANTHROPIC_AWS",
        "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_FOUNDRY",
        "CLAUDE_CODE_USE_GATEWAY",
        "CLAUDE_CODE_USE_MANTLE",
        "CLAUDE_CODE_USE_VERTEX");
  }

  @Override
  public void listOwnFiles(OwnFiles own) {
    Path folder = own.folder("CLAUDE_CONFIG_DIR", own.home().resolve(".claude"));
    own.writes(
        folder,
        "settings.json",
        "settings.local.json",
        ".claude.json",
        "CLAUDE.md",
        "hooks/",
        "plugins/",
        "commands/",
        "agents/",
        "skills/",
        "local/");
    own.generatesCodeIn(folder.resolve("shell-snapshots"), folder.resolve("session-env"));
    own.writes(own.stateFolder().resolve("claude"));
    // It names MCP servers, which are commands. Claude goes on if it cannot save it.
    own.reads(own.home().resolve(".claude.json"));
    own.logsInWith("ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN");
    String settings = Repositories.textOf(folder.resolve("settings.json"));
    Predicate<String> uses = name -> own.variable(name).isPresent() || settings.contains(name);
    if (uses.test("CLAUDE_CODE_USE_BEDROCK")) {
      own.reads(own.home().resolve(".aws"));
      own.logsInWith("AWS_.*");
    }
    if (uses.test("CLAUDE_CODE_USE_VERTEX")) {
      Gemini.logInToGoogleCloud(own);
    }
  }

  @Override
  public Optional<String> savesApprovalsIn() {
    return Optional.of(".claude");
  }

  @Override
  public void prepare(Set<String> needs, LaunchPlan plan) {}

  @Override
  public void addToOpening(ObjectNode params, Hook hook) {
    hook.addTo(params.withObject("/_meta/claudeCode/options/settings/hooks"));
  }

  @Override
  public Optional<List<String>> resumeCommand(String agentSessionId) {
    return Optional.of(List.of("claude", "--resume", agentSessionId));
  }

  @Override
  public Optional<Quota> quotaIn(JsonNode update, String agent) {
    JsonNode limit = update.path("_meta").path("_claude/rateLimit");
    long resetsAt = limit.path("resetsAt").longValue(0);
    Double used =
        limit.path("utilization").isNumber()
            ? Math.clamp(limit.path("utilization").doubleValue(), 0, 1)
            : null;
    return !limit.isObject()
        ? Optional.empty()
        : Optional.of(
            new Quota(
                agent,
                Excerpt.of(Json.text(limit, "rateLimitType", ""), 40),
                "rejected".equals(Json.text(limit, "status")) ? Double.valueOf(1) : used,
                resetsAt > 0 && resetsAt < 1L << 33
                    ? Instant.ofEpochSecond(resetsAt).toString()
                    : null));
  }
}
