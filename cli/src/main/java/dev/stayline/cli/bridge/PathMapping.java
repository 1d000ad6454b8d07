package dev.stayline.cli.bridge;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What changes in a message between the editor's machine and the gateway's.
 *
 * @param folders each folder of the editor's machine, with what it is called on the gateway's
 * @param notes takes what the user should know, where ACP has no way to say it
 */
public record PathMapping(boolean sameMachine, Map<Path, Path> folders, Consumer<String> notes) {
  private static final Set<String> PATHS = Set.of("cwd", "path", "oldPath");

  /** What the agent and its tools wrote in forms of their own, or a person into a form. */
  private static final Set<String> OPAQUE =
      Set.of("rawInput", "rawOutput", "_meta", "requestedSchema");

  private static final Pattern OWN_HOST =
      Pattern.compile("(?i)\\w+://(localhost|127\\.[\\d.]+|\\[::1])([:/].*)?");

  JsonNode toGateway(JsonNode message) {
    if (!sameMachine && message.at("/params/mcpServers") instanceof ArrayNode servers) {
      servers.removeIf(server -> {
        boolean here =
            server.has("command") || OWN_HOST.matcher(Json.text(server, "url", "")).matches();
        if (here) {
          notes.accept(
              "The MCP server '%s' is left out: it is on this machine, and the agent is on the gateway's."
                  .formatted(Json.text(server, "name", "")));
        }
        return here;
      });
    }
    rewrite(message.path("params"), List.copyOf(folders.entrySet()));
    return message;
  }

  byte[] toEditor(byte[] message) {
    if (folders.isEmpty()) {
      return message;
    }
    JsonNode tree = Json.MAPPER.readTree(message);
    rewrite(
        tree,
        folders.entrySet().stream()
            .map(pair -> Map.entry(pair.getValue(), pair.getKey()))
            .toList());
    return Json.bytes(tree);
  }

  /** A refusal of the folder is most likely one that is only here. */
  Throwable explain(Throwable failure) {
    return StaylineException.in(failure)
        .filter(why ->
            !sameMachine
                && (why.is(ErrorCode.OUTSIDE_WORKSPACE)
                    || (why.is(ErrorCode.INVALID_PARAMS) && why.getMessage().contains("'cwd'"))))
        .<Throwable>map(why ->
            new StaylineException(
                new Failure(
                    why.code(),
                    why.getMessage()
                        + ". If the gateway has this folder under another path, add --map HERE=THERE to the arguments of `stayline acp`",
                    null)))
        .orElse(failure);
  }

  private static void rewrite(JsonNode node, List<Map.Entry<Path, Path>> moves) {
    if (node instanceof ArrayNode array) {
      array.forEach(item -> rewrite(item, moves));
    } else if (node instanceof ObjectNode object) {
      for (String name : List.copyOf(object.propertyNames())) {
        String text = Json.text(object, name);
        if (text != null && PATHS.contains(name)) {
          object.put(name, move(text, moves, Path::toString));
        } else if (text != null && name.equals("uri")) {
          // Some editors escape a file's path in its URI, and some do not.
          String escaped =
              move(
                  text,
                  moves,
                  folder -> "file://" + folder.toUri().getRawPath().replaceFirst("/$", ""));
          object.put(
              name,
              escaped.equals(text) ? move(text, moves, folder -> "file://" + folder) : escaped);
        } else if (text != null
            && name.equals("text")
            && "git_patch".equals(Json.text(object, "format"))) {
          object.put(name, movePatch(text, moves));
        } else if (!OPAQUE.contains(name)) {
          rewrite(object.path(name), moves);
        }
      }
    }
  }

  /** The longest folder that holds the path decides. */
  private static String move(
      String path, List<Map.Entry<Path, Path>> moves, Function<Path, String> form) {
    return moves.stream()
        .filter(move -> (path + "/").startsWith(form.apply(move.getKey()) + "/"))
        .max(Comparator.comparingInt(move -> move.getKey().getNameCount()))
        .map(move ->
            form.apply(move.getValue()) + path.substring(form.apply(move.getKey()).length()))
        .orElse(path);
  }

  /** Only a file's header names paths, and that lasts until its first hunk. */
  private static String movePatch(String patch, List<Map.Entry<Path, Path>> moves) {
    return Pattern.compile("(?md)^diff --git .*(\n(?!@@|diff --git ).*+)*+")
        .matcher(patch)
        .replaceAll(header ->
            Matcher.quoteReplacement(
                Arrays.stream(header.group().split("(?<=[ \"])(?=/)|(?=\n)"))
                    .map(piece -> move(piece, moves, Path::toString))
                    .collect(joining())));
  }
}
