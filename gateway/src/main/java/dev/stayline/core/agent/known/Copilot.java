package dev.stayline.core.agent.known;

import dev.stayline.core.agent.AgentKind;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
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
            "npm install -g @github/copilot",
            "run `copilot login`"));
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
}
