package dev.stayline.ground.acp;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * Puts a prompt's attachments in forms that an agent has said it takes. Every agent takes text and
 * links.
 */
public final class PromptAttachments {
  /** Saves what cannot go inside the prompt. */
  public interface Keeper {
    Path keep(String name, byte[] content) throws IOException;
  }

  private PromptAttachments() {}

  public static List<JsonNode> fit(List<JsonNode> blocks, Handshake agent, Keeper keeper)
      throws IOException {
    List<JsonNode> fitted = new ArrayList<>();
    for (JsonNode block : blocks) {
      fitted.add(fit(block, agent, keeper));
    }
    // Gemini CLI silently drops the pictures and sounds of a prompt that also has a resource.
    if ("gemini-cli".equals(agent.name())
        && fitted.stream().anyMatch(block -> Json.text(block, "type", "").matches("image|audio"))) {
      fitted.replaceAll(PromptAttachments::withoutResource);
    }
    return fitted;
  }

  private static JsonNode withoutResource(JsonNode block) {
    return switch (Json.text(block, "type", "")) {
      case "resource" -> asText(block, Json.text(block.path("resource"), "text", ""));
      case "resource_link" -> asText(block, "It is at " + Json.text(block, "uri", ""));
      default -> block;
    };
  }

  private static JsonNode asText(JsonNode block, String text) {
    return Content.text(
        "\n<attachment name=\"%s\">\n%s\n</attachment>\n"
            .formatted(Content.nameOf(block).replace('"', '\''), text));
  }

  private static JsonNode fit(JsonNode block, Handshake agent, Keeper keeper) throws IOException {
    String type = Json.text(block, "type", "");
    JsonNode holder = type.equals("resource") ? block.path("resource") : block;
    String mimeType = Json.text(holder, "mimeType", "application/octet-stream");
    String text = Json.text(holder, "text");
    // Of other binary resources, one agent refuses the prompt and another pastes base64 into it.
    boolean taken =
        switch (type) {
          case "image" -> agent.can(Handshake.Ability.IMAGES);
          case "audio" -> agent.can(Handshake.Ability.AUDIO);
          case "resource" -> text != null && agent.can(Handshake.Ability.EMBEDDED_CONTEXT);
          default -> true;
        };
    if (taken) {
      return block;
    }
    String data = Json.text(holder, "blob", Json.text(holder, "data", ""));
    if (text == null
        && mimeType.matches("image/(png|jpeg|gif|webp)")
        && agent.can(Handshake.Ability.IMAGES)) {
      return Json.object().put("type", "image").put("mimeType", mimeType).put("data", data);
    }
    if (text != null) {
      return asText(block, text);
    }
    String name = Content.nameOf(block);
    byte[] content;
    try {
      content = Base64.getMimeDecoder().decode(data);
    } catch (IllegalArgumentException notBase64) {
      return Content.text("[The attachment " + name + " was damaged]");
    }
    // With a media type, OpenCode hands the file to its model, and the turn fails if that refuses.
    return Json.object()
        .put("type", "resource_link")
        .put("name", name)
        .put("uri", keeper.keep(name, content).toUri().toString())
        .put("size", content.length);
  }
}
