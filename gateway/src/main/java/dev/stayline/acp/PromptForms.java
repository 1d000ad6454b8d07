package dev.stayline.acp;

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
public final class PromptForms {
  /** Saves what cannot go inside the prompt. */
  public interface Keeper {
    Path keep(String name, byte[] content) throws IOException;
  }

  private PromptForms() {}

  public static List<JsonNode> fit(List<JsonNode> blocks, Handshake agent, Keeper keeper)
      throws IOException {
    List<JsonNode> fitted = new ArrayList<>();
    for (JsonNode block : blocks) {
      fitted.add(fit(block, agent, keeper));
    }
    return fitted;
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
    String name = Content.nameOf(block);
    if (text != null) {
      return Content.text(
          "\n<attachment name=\"%s\">\n%s\n</attachment>\n"
              .formatted(name.replace('"', '\''), text));
    }
    byte[] content;
    try {
      content = Base64.getMimeDecoder().decode(data);
    } catch (IllegalArgumentException notBase64) {
      return Content.text("[The attachment " + name + " was damaged]");
    }
    return Json.object()
        .put("type", "resource_link")
        .put("name", name)
        .put("uri", keeper.keep(name, content).toUri().toString())
        .put("mimeType", mimeType)
        .put("size", content.length);
  }
}
