package dev.stayline.ground.acp;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What an agent asks leave to do, in the same terms for every agent.
 *
 * @param paths every file that it names, as written
 * @param command the shell command, if one is known
 * @param folder where that command runs, if the agent says
 */
public record ToolUse(
    String kind, List<String> paths, @Nullable String command, @Nullable String folder) {
  /** Tools name their inputs freely. One path too many only has a person asked. */
  private static final Pattern PATH_NAME = Pattern.compile("(?i).*(path|file|dir|directory)s?");

  private static final int SUMMARY_LENGTH = 1000;

  /** Returns the command or else the files, on one line, or null if neither is known. */
  public @Nullable String summary() {
    String all = command != null ? command : String.join(", ", paths);
    return all.isBlank() ? null : Content.excerpt(all.replace("\n", " ⏎ "), SUMMARY_LENGTH);
  }

  /** Returns the id of the tool call that a permission request is about, or null. */
  public static @Nullable String idIn(JsonNode params) {
    return Json.text(Content.toolCallOf(params), "toolCallId");
  }

  /**
   * Reads a permission request. Its tool call is only an update, which may leave out what the
   * {@code earlier} updates of that call have said.
   */
  public static ToolUse of(JsonNode params, List<JsonNode> earlier) {
    JsonNode subject = params.path("subject");
    if (Json.text(subject, "type", "").equals("command")) {
      return new ToolUse(
          Rule.EXECUTE, List.of(), Json.text(subject, "command"), Json.text(subject, "cwd"));
    }
    ObjectNode call = Json.object();
    Set<String> paths = new LinkedHashSet<>();
    String folder = null;
    for (JsonNode update :
        Stream.concat(earlier.stream(), Stream.of(Content.toolCallOf(params))).toList()) {
      update.forEachEntry((name, value) -> {
        if (!value.isNull()) {
          call.set(name, value);
        }
      });
      Stream.of("locations", "content", "rawInput")
          .forEach(name -> collectPaths(update.path(name), false, paths));
      for (String name : List.of("cwd", "workdir", "dir_path", "directory")) {
        folder = update.path("rawInput").path(name).stringValue(folder);
      }
    }
    String kind = Json.text(call, "kind", Rule.OTHER);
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

  private static @Nullable String commandOf(JsonNode call) {
    JsonNode command = call.path("rawInput").path("command");
    if (command.isArray()) {
      return command
          .valueStream()
          .map(word -> "'" + word.stringValue(word.toString()).replace("'", "'\\''") + "'")
          .collect(joining(" "));
    }
    // Gemini gives no input, and has the command as the title. Beside an input, a title is only
    // prose.
    boolean titleIsCommand =
        !call.has("rawInput") && Json.text(call, "kind", "").equals(Rule.EXECUTE);
    return titleIsCommand ? Json.text(call, "title") : command.stringValue(null);
  }
}
