package dev.stayline.ground.acp;

import dev.stayline.protocol.Rule;
import dev.stayline.protocol.json.Json;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Puts what an agent's hook is given, and what it must print, in the terms of ACP. */
public final class HookCalls {
  /** A shell command that is nothing but a patch, which Codex applies itself. */
  private static final Pattern PATCH =
      Pattern.compile(
          "(?s)apply_patch <<'(\\w+)'\\n(\\*\\*\\* Begin Patch\\n.*\\*\\*\\* End Patch)\\n\\1\\s*");

  private HookCalls() {}

  /** Returns the parameters of a permission request. What cannot be read has no arguments. */
  public static JsonNode asRequest(String sessionId, String questionId, byte[] question) {
    JsonNode given;
    try {
      given = Json.INBOUND.readTree(question);
    } catch (JacksonException cutOrDamaged) {
      given = Json.object();
    }
    String tool = Json.text(given, "tool_name", "A call that is too large to be read");
    JsonNode input = given.path("tool_input");
    Matcher patch = PATCH.matcher(Json.text(input, "command", ""));
    boolean isPatch = patch.matches() && !patch.group(2).contains("\n" + patch.group(1) + "\n");
    ObjectNode params = Json.object().put("sessionId", sessionId);
    ObjectNode call =
        params
            .putObject("toolCall")
            .put("toolCallId", Json.text(given, "tool_use_id", "hook-" + questionId))
            .put("kind", isPatch ? "edit" : kindOf(tool))
            .put("title", tool);
    if (isPatch || input.isString()) {
      call.putObject("rawInput").put("patch", isPatch ? patch.group(2) : input.stringValue());
    } else if (input.isObject()) {
      call.set("rawInput", input);
    }
    ArrayNode options = params.putArray("options");
    options.addObject().put("optionId", "allow").put("name", "Allow").put("kind", "allow_once");
    options.addObject().put("optionId", "deny").put("name", "Deny").put("kind", "reject_once");
    return params;
  }

  private static String kindOf(String tool) {
    return switch (tool.toLowerCase(Locale.ROOT).replace("_", "")) {
      case "bash", "shell", "powershell", "monitor" -> Rule.EXECUTE;
      case "read", "view", "viewimage" -> "read";
      case "edit", "write", "create", "multiedit", "notebookedit", "applypatch", "patch" -> "edit";
      case "grep", "glob", "list", "search", "rg" -> "search";
      case "webfetch", "websearch" -> "fetch";
      case "exitplanmode", "enterplanmode" -> "switch_mode";
      case "agent", "task", "todowrite" -> "think";
      default -> Rule.OTHER;
    };
  }

  /** Returns what the hook prints to refuse a call. It prints nothing to leave it to the agent. */
  public static String refusal(String reason) {
    ObjectNode output = Json.object();
    output
        .putObject("hookSpecificOutput")
        .put("hookEventName", "PreToolUse")
        .put("permissionDecision", "deny")
        .put("permissionDecisionReason", reason);
    return output.toString();
  }
}
