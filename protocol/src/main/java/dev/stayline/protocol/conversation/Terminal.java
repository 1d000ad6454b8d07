package dev.stayline.protocol.conversation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import java.util.Base64;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The end of a command's output in ACP v2. It is bytes, since a chunk may end in a character. */
final class Terminal {
  private final int kept;
  private ByteSink bytes = new ByteSink(0);
  @Nullable ToolCall shownIn;

  Terminal(int kept) {
    this.kept = kept;
  }

  void update(JsonNode update) {
    if (update.has("output")) {
      bytes = new ByteSink(0);
    }
    bytes.add(decode(Json.text(update.has("output") ? update.path("output") : update, "data", "")));
    if (bytes.size() > 2L * kept) {
      bytes = new ByteSink(kept).add(bytes.array(), bytes.size() - kept, bytes.size());
    }
  }

  private static byte[] decode(String base64) {
    try {
      return Base64.getMimeDecoder().decode(base64);
    } catch (IllegalArgumentException notBase64) {
      return base64.getBytes(UTF_8);
    }
  }

  String text() {
    int length = Math.min(bytes.size(), kept);
    return new String(bytes.array(), bytes.size() - length, length, UTF_8);
  }
}
