package dev.stayline.ground.acp;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.Rule;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What an agent asks permission to do, in the same terms for every agent.
 *
 * @param paths every file that it names, as written
 * @param command the shell command, if one is known
 * @param folder where that command runs, if the agent says
 */
public record ToolUse(
    String kind, List<String> paths, @Nullable String command, @Nullable String folder) {
  /**
   * Tools name their inputs freely. Taking too much for a path is safe: at worst, a person is
   * asked.
   */
  private static final Pattern PATH_NAME = Pattern.compile("(?i).*(path|file|dir|directory)s?");

  private static final int SUMMARY_LENGTH = 1000;

  /** Returns the command or else the files, on one line, or null if neither is known. */
  public @Nullable String summary() {
    String all = command != null ? command : String.join(", ", paths);
    return all.isBlank() ? null : Content.excerpt(all.replace("\n", " ⏎ "), SUMMARY_LENGTH);
  }

  /** Returns the parts of a tool call's update that may name files, without its output. */
  public static JsonNode namedIn(JsonNode update) {
    Set<String> paths = new LinkedHashSet<>();
    collectPaths(update.path("locations"), false, paths);
    collectPaths(update.path("content"), false, paths);
    ObjectNode named = Json.object().setAll(update.asObjectOpt().orElseGet(Json::object));
    paths.forEach(named.retain("title", "rawInput").putArray("paths")::add);
    return named;
  }

  /**
   * Reads a permission request.
   *
   * @param updates what was {@link #namedIn} each update of its call, the request's too. A file
   *     that was named once counts, though a later update leaves it out
   */
  public static ToolUse of(JsonNode params, ToolCall call, List<JsonNode> updates) {
    JsonNode subject = params.path("subject");
    if (Json.text(subject, "type", "").equals("command")) {
      return new ToolUse(
          Rule.EXECUTE, List.of(), Json.text(subject, "command"), Json.text(subject, "cwd"));
    }
    Set<String> paths = new LinkedHashSet<>();
    String folder = null;
    for (JsonNode update : updates) {
      collectPaths(update.path("paths"), true, paths);
      collectPaths(update.path("rawInput"), false, paths);
      for (String name : List.of("cwd", "workdir", "dir_path", "directory")) {
        folder = update.path("rawInput").path(name).stringValue(folder);
      }
    }
    String kind = call.text("kind", Rule.OTHER);
    return new ToolUse(
        Rule.KINDS.contains(kind) ? kind : Rule.OTHER, List.copyOf(paths), commandOf(call), folder);
  }

  private static void collectPaths(JsonNode node, boolean namedAsPath, Set<String> paths) {
    if (node.isObject()) {
      node.forEachEntry(
          (name, value) -> collectPaths(value, PATH_NAME.matcher(name).matches(), paths));
    } else if (node.isArray()) {
      node.forEach(item -> collectPaths(item, namedAsPath, paths));
    } else if (namedAsPath && node.isString()) {
      paths.add(node.stringValue());
    }
  }

  private static @Nullable String commandOf(ToolCall call) {
    JsonNode command = call.field("rawInput").path("command");
    if (command.isArray()) {
      return command
          .valueStream()
          .map(word -> "'" + word.stringValue(word.toString()).replace("'", "'\\''") + "'")
          .collect(joining(" "));
    }
    // Gemini gives no input, and has the command as the title. Beside an input, a title is only
    // prose.
    boolean titleIsCommand =
        call.field("rawInput").isMissingNode() && call.text("kind", "").equals(Rule.EXECUTE);
    return (titleIsCommand ? call.field("title") : command).stringValue(null);
  }
}
