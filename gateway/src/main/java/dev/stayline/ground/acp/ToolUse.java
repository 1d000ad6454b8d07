package dev.stayline.ground.acp;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.Rule;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.text.OneLine;
import dev.stayline.protocol.text.ShellWord;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What an agent asks permission to do, in the same terms for every agent.
 *
 * @param paths every file that it names, as written
 * @param command the shell command, if one is known
 * @param folder where that command runs, if the agent says
 * @param otherKinds what it also does, as an edit may delete or move a file
 * @param hasArguments whether the agent has given the call's arguments at all
 * @param extraAccess what more it wants the call to be able to reach, as the agent put that
 */
public record ToolUse(
    String kind,
    List<String> paths,
    @Nullable String command,
    @Nullable String folder,
    Set<String> otherKinds,
    boolean hasArguments,
    @Nullable String extraAccess) {
  /**
   * Tools name their inputs freely. Taking too much for a path is safe: at worst, a person is
   * asked.
   */
  private static final Pattern PATH_NAME =
      Pattern.compile("(?i).*(path|file|dir|directory)s?|dest(ination)?");

  /** A line that names a file, in the form of patch that OpenAI's models write. */
  private static final Pattern PATCHED_FILE =
      Pattern.compile("(?m)^\\*\\*\\* (Add File|Update File|Delete File|Move to): (.+)$");

  private static final List<String> EXTRA_ACCESS =
      List.of("additionalPermissions", "additional_permissions");
  private static final int SUMMARY_LENGTH = 1000;

  public ToolUse(
      String kind, List<String> paths, @Nullable String command, @Nullable String folder) {
    this(kind, paths, command, folder, Set.of(), true, null);
  }

  /** Returns the command or else the files, on one line, or null if neither is known. */
  public @Nullable String summary() {
    // A shell would run what is inside a terminal's escape sequence, so none is dropped.
    String all =
        OneLine.of(
            (command != null ? command : String.join(", ", paths))
                .replace("\n", " ⏎ ")
                .replace('\u001b', '␛'));
    // The end of a long command is where one would hide something.
    String shown =
        all.length() <= SUMMARY_LENGTH
            ? all
            : Excerpt.of(all, SUMMARY_LENGTH / 2) + " " + Excerpt.end(all, SUMMARY_LENGTH / 2);
    String more =
        extraAccess == null
            ? ""
            : " — with more access: " + Excerpt.of(extraAccess, SUMMARY_LENGTH);
    return (shown + more).isBlank() ? null : shown + more;
  }

  /** Returns the parts of a tool call's update that say what it does, without its output. */
  public static JsonNode namedIn(JsonNode update) {
    ObjectNode named = Json.object().setAll(update.asObjectOpt().orElseGet(Json::object));
    named.retain("title", "rawInput");
    if (update.path("rawInput").isEmpty()) {
      argumentsIn(update).ifPresent(arguments -> named.set("rawInput", arguments));
    }
    Set<String> paths = new LinkedHashSet<>();
    collectPaths(update.path("locations"), false, paths);
    collectPaths(update.path("content"), false, paths);
    ArrayNode changes = named.putArray("changes");
    for (JsonNode item : update.path("content")) {
      item.path("changes").forEach(change -> changes.add(Json.text(change, "operation", "")));
      changes.add(Json.text(item.path("_meta"), "kind", ""));
    }
    for (JsonNode input :
        update.path("rawInput").isString()
            ? List.of(update.path("rawInput"))
            : named.path("rawInput")) {
      PATCHED_FILE
          .matcher(input.stringValue(""))
          .results()
          .forEach(line -> {
            paths.add(line.group(2).strip());
            changes.add(line.group(1).split(" ", 2)[0].toLowerCase(Locale.ROOT));
          });
    }
    changes.removeIf(change -> !List.of("delete", "move").contains(change.stringValue()));
    paths.forEach(named.putArray("paths")::add);
    return named;
  }

  /** Some agents give a call's arguments only as JSON text in its content, a piece at a time. */
  private static Optional<JsonNode> argumentsIn(JsonNode update) {
    for (JsonNode item :
        update.path("content").isObject()
            ? List.of(update.path("content"))
            : update.path("content")) {
      String text =
          Json.text(item.path("content"), "text", "")
              .strip()
              .replaceAll("^```\\w*\\s*|\\s*```$", "");
      try {
        if (text.startsWith("{") && text.endsWith("}")) {
          return Optional.of(Json.INBOUND.readTree(text));
        }
      } catch (JacksonException notArguments) {
        return Optional.empty();
      }
    }
    return Optional.empty();
  }

  /**
   * Reads a permission request.
   *
   * @param updates what was {@link #namedIn} each update of its call, the request's too. A file
   *     that was named once counts, though a later update leaves it out
   */
  public static ToolUse of(JsonNode params, ToolCall call, List<JsonNode> updates) {
    JsonNode subject = params.path("subject");
    Set<String> paths = new LinkedHashSet<>();
    Set<String> otherKinds = new HashSet<>();
    JsonNode input = call.field("rawInput");
    String folder = Json.text(subject, "cwd");
    for (JsonNode update : updates) {
      collectPaths(update.path("paths"), true, paths);
      collectPaths(update.path("rawInput"), false, paths);
      update.path("changes").forEach(change -> otherKinds.add(change.stringValue()));
      for (String name : List.of("cwd", "workdir", "dir_path", "directory")) {
        folder = update.path("rawInput").path(name).stringValue(folder);
      }
      if (call.field("rawInput").isEmpty() && update.hasNonNull("rawInput")) {
        input = update.path("rawInput");
      }
    }
    List<JsonNode> extra =
        EXTRA_ACCESS.stream()
            .flatMap(name ->
                Stream.concat(Stream.of(params), updates.stream())
                    .flatMap(each -> each.findValues(name).stream()))
            .filter(each -> !each.isEmpty())
            .toList();
    extra.forEach(access -> collectAll(access, paths));
    boolean isCommand = Json.text(subject, "type", "").equals("command");
    String kind = isCommand ? Rule.EXECUTE : call.text("kind", Rule.OTHER);
    String command = isCommand ? Json.text(subject, "command") : commandOf(call, input);
    if (command != null) {
      otherKinds.add(Rule.EXECUTE);
    }
    otherKinds.remove(kind);
    return new ToolUse(
        Rule.KINDS.contains(kind) ? kind : Rule.OTHER,
        List.copyOf(paths),
        command,
        folder,
        otherKinds,
        input.isObject() && (!kind.equals(Rule.EXECUTE) || input.has("arguments")),
        extra.isEmpty() ? null : extra.getFirst().toString());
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

  private static void collectAll(JsonNode node, Set<String> paths) {
    if (node.stringValue("").contains("/")) {
      paths.add(node.stringValue());
    }
    node.forEach(member -> collectAll(member, paths));
  }

  private static @Nullable String commandOf(ToolCall call, JsonNode input) {
    JsonNode command =
        input.has("cmd") && !input.has("command") ? input.path("cmd") : input.path("command");
    if (command.isArray()) {
      return command
          .valueStream()
          .map(word -> ShellWord.quoted(word.stringValue(word.toString())))
          .collect(joining(" "));
    }
    if (call.text("kind", "").equals("edit")
        && command.stringValue("").startsWith("*** Begin Patch")) {
      return null;
    }
    // Gemini gives no input, and has the command as the title. Beside an input a title is only
    // prose, and so is one that starts as a sentence or a tool's name does.
    boolean titleIsCommand =
        input.isMissingNode()
            && call.text("kind", "").equals(Rule.EXECUTE)
            && !call.text("title", "").matches("(?s)\\p{Lu}\\p{Ll}*( .*)?|bash|shell|terminal");
    return (titleIsCommand ? call.field("title") : command).stringValue(null);
  }
}
