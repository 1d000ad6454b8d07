package dev.stayline.protocol.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.net.URLDecoder;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** ACP content blocks, of which prompts and messages are made. */
public final class Content {
  private static final String SPOKEN = "stayline/spoken";

  private Content() {}

  public static ObjectNode text(String text) {
    return Json.object().put("type", "text").put("text", text);
  }

  /** Returns a text that was said in a voice call. */
  public static ObjectNode spoken(String text) {
    return text(text).set("_meta", Json.object().put(SPOKEN, true));
  }

  public static boolean isSpoken(List<JsonNode> blocks) {
    return blocks.stream().anyMatch(block -> block.path("_meta").path(SPOKEN).booleanValue(false));
  }

  /** Returns the blocks' text, with a short label for each block that is something else. */
  public static String plainText(List<JsonNode> blocks) {
    return blocks.stream().map(Content::plainText).collect(joining());
  }

  public static String plainText(JsonNode block) {
    String type = Json.text(block, "type", "content");
    if (type.equals("text")) {
      return Json.text(block, "text", "");
    }
    String uri = Json.text(block.has("resource") ? block.path("resource") : block, "uri");
    return uri == null ? "[" + type + "]" : "[" + type + " " + uri + "]";
  }

  /** Returns the file name of an attachment, or makes one up from its type. */
  public static String nameOf(JsonNode block) {
    JsonNode holder = block.has("resource") ? block.path("resource") : block;
    String last =
        Json.text(holder, "uri", "")
            .replaceFirst("(?s)^data:.*", "")
            .replaceFirst("(?s).*[/:]", "");
    try {
      return Excerpt.of(
          last.isEmpty()
              ? Json.text(holder, "mimeType", "attachment").replace('/', '.')
              : URLDecoder.decode(last.replace("+", "%2B"), UTF_8),
          200);
    } catch (IllegalArgumentException notEscaped) {
      return Excerpt.of(last, 200);
    }
  }

  /** Returns the tool call that a permission request is about, or the missing node. */
  public static JsonNode toolCallOf(JsonNode permissionParams) {
    return (permissionParams.has("subject") ? permissionParams.path("subject") : permissionParams)
        .path("toolCall");
  }

  /** Returns text as a block of Markdown code that nothing in it can end. */
  public static String fenced(String text) {
    return fenced("", text);
  }

  public static String fenced(String language, String text) {
    String fence = "```";
    while (text.contains(fence)) {
      fence += fence;
    }
    return fence + language + "\n" + text + "\n" + fence;
  }

  /** Returns the patch of a v2 diff or, with none, a line for each change. */
  public static String patchOf(JsonNode diff) {
    String changes =
        diff.path("changes")
            .valueStream()
            .map(change -> Json.text(change, "operation", "") + " " + Json.text(change, "path", ""))
            .collect(joining("\n"));
    return Json.text(diff.path("patch"), "text", changes);
  }
}
