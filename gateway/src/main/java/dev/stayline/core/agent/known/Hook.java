package dev.stayline.core.agent.known;

import dev.stayline.ground.process.HookFolder;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.ShellWord;
import java.nio.file.Path;
import tools.jackson.databind.node.ObjectNode;

/** The script that an agent runs before each tool call, and through which it asks the gateway. */
public record Hook(Path folder) {
  /** A call may wait for a person. This is the longest that every agent's timer can hold. */
  private static final int TIMEOUT_SECONDS = 2_000_000;

  /** In another machine or container the script is not there, which must not fail every call. */
  String command(String argument) {
    String script = ShellWord.quoted(folder.resolve(HookFolder.SCRIPT).toString());
    return "/bin/sh -c '[ ! -f \"$0\" ] || exec /bin/sh \"$0\" $1' " + script + " " + argument;
  }

  /** Returns one handler, in the form that Claude and Codex share. */
  ObjectNode handler(String argument) {
    return Json.object()
        .put("command", command(argument))
        .put("timeout", TIMEOUT_SECONDS)
        .put("type", "command");
  }

  /** Adds the hook to an agent's own, for each tool call and for the start of a session. */
  void addTo(ObjectNode hooks) {
    hooks.withArrayProperty("PreToolUse").addObject().putArray("hooks").add(handler("call"));
    hooks.withArrayProperty("SessionStart").addObject().putArray("hooks").add(handler("start"));
  }
}
