package dev.stayline.agent;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The built-in agent's tools. Each is first described, for the user to approve, and touches nothing
 * until then.
 */
record Tools(Path folder) {
  static final List<ObjectNode> DEFINITIONS =
      List.of(
          define(
              "read",
              "Reads a text file, from the line `offset` (1 is the first) on.",
              "file_path",
              "offset?"),
          define(
              "search",
              "Finds the lines that match a regular expression, in the files under `path` (by default the whole folder).",
              "pattern",
              "path?"),
          define(
              "edit",
              "Replaces `old_string`, which must occur exactly once in the file, with `new_string`.",
              "file_path",
              "old_string",
              "new_string"),
          define("write", "Creates a file, or replaces all of it.", "file_path", "content"),
          define(
              "bash",
              "Runs a shell command in the folder, with no input, for up to 10 minutes.",
              "command"));

  /** What the model is told of one use. */
  static final int MAX_OUTPUT_CHARS = 30_000;

  record Result(boolean succeeded, String text, @Nullable JsonNode diff) {}

  interface Action {
    Result run() throws IOException, InterruptedException;
  }

  /**
   * A use that has yet to be approved.
   *
   * @param shown the fields of an ACP tool call
   * @param scope what allowing it always would allow
   */
  record Use(ObjectNode shown, String scope, Action action) {}

  private static ObjectNode define(String name, String description, String... parameters) {
    ObjectNode tool = Json.object().put("name", name).put("description", description);
    ObjectNode schema = tool.putObject("parameters").put("type", "object");
    for (String parameter : parameters) {
      schema
          .withObjectProperty("properties")
          .putObject(parameter.replace("?", ""))
          .put("type", parameter.equals("offset?") ? "integer" : "string");
      if (!parameter.endsWith("?")) {
        schema.withArrayProperty("required").add(parameter);
      }
    }
    return tool;
  }

  static ArrayNode shownText(String text) {
    return Json.array()
        .add(Json.object().put("type", "content").set("content", Content.text(text)));
  }

  /** Throws {@link IllegalArgumentException} at arguments that do not fit. */
  Use prepare(String name, JsonNode arguments) {
    if (name.equals("bash")) {
      String command = needed(arguments, "command");
      return new Use(
          Json.object().put("title", command).put("kind", "execute").set("rawInput", arguments),
          "running " + command,
          () -> Shell.run(command, folder));
    }
    if (DEFINITIONS.stream().noneMatch(tool -> name.equals(Json.text(tool, "name")))) {
      throw new IllegalArgumentException("there is no tool named " + name);
    }
    Path path =
        folder
            .resolve(
                name.equals("search")
                    ? Json.text(arguments, "path", "")
                    : needed(arguments, "file_path"))
            .normalize();
    return switch (name) {
      case "read" ->
          onFile(
              "Read",
              "read",
              path,
              arguments,
              () -> FileTools.read(path, Math.max(1, arguments.path("offset").asInt(1))));
      case "search" -> {
        Pattern pattern = Pattern.compile(needed(arguments, "pattern"));
        yield onFile(
            "Search for " + pattern + " in",
            "search",
            path,
            arguments,
            () -> FileTools.search(pattern, path, real(folder)));
      }
      case "edit" -> {
        String old = needed(arguments, "old_string");
        String now = needed(arguments, "new_string");
        yield showing(
            onFile("Edit", "edit", path, arguments, () -> FileTools.edit(path, old, now)),
            diff(path, old, now));
      }
      default -> {
        String content = needed(arguments, "content");
        yield showing(
            onFile(
                Files.exists(path) ? "Replace" : "Write",
                "edit",
                path,
                arguments,
                () -> FileTools.write(path, content)),
            diff(path, null, content));
      }
    };
  }

  private static String needed(JsonNode arguments, String name) {
    return Optional.ofNullable(Json.text(arguments, name))
        .orElseThrow(() -> new IllegalArgumentException(name + " is needed, as a string"));
  }

  /**
   * Allowing a kind of use always holds for the folder, and in .git or elsewhere only for that
   * path.
   */
  private Use onFile(String verb, String kind, Path path, JsonNode arguments, Action action) {
    boolean inside =
        real(path).startsWith(real(folder))
            && !(real(path) + "/").toLowerCase(Locale.ROOT).contains("/.git/");
    ObjectNode shown =
        Json.object()
            .put(
                "title",
                verb
                    + " "
                    + (path.startsWith(folder) && !path.equals(folder)
                        ? folder.relativize(path)
                        : path))
            .put("kind", kind)
            .set("rawInput", arguments);
    shown.putArray("locations").addObject().put("path", path.toString());
    return new Use(
        shown,
        (kind.equals("edit") ? "editing " : "reading ") + (inside ? "in this folder" : real(path)),
        action);
  }

  /** Follows links as far as the path exists. One that leads nowhere counts as outside. */
  private static Path real(Path path) {
    try {
      return path.toRealPath();
    } catch (IOException absent) {
      return Files.isSymbolicLink(path)
          ? Path.of("link:" + path)
          : real(requireNonNull(path.getParent())).resolve(path.getFileName());
    }
  }

  private static Use showing(Use use, JsonNode diff) {
    use.shown().putArray("content").add(diff);
    return use;
  }

  static JsonNode diff(Path path, @Nullable String before, String after) {
    return Json.object()
        .put("type", "diff")
        .put("path", path.toString())
        .put("oldText", before)
        .put("newText", after);
  }
}
