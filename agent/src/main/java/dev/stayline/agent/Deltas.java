package dev.stayline.agent;

import dev.stayline.protocol.json.Json;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Puts a streamed object together again, as the provider would have sent it whole. */
final class Deltas {
  /** These come whole, and may come again in every piece. Any other text comes bit by bit. */
  private static final Pattern WHOLE = Pattern.compile("type|format|id|name|.*[sS]ignature");

  private Deltas() {}

  static void add(ObjectNode whole, JsonNode piece, Set<String> except) {
    piece.forEachEntry((name, value) -> {
      JsonNode soFar = whole.path(name);
      if (except.contains(name) || value.isNull()) {
        return;
      }
      if (soFar.isString() && value.isString()) {
        boolean replaces = WHOLE.matcher(name).matches() && !value.stringValue().isEmpty();
        whole.put(name, (replaces ? "" : soFar.stringValue()) + value.stringValue());
      } else if (soFar instanceof ObjectNode object && value.isObject()) {
        add(object, value, Set.of());
      } else if (value.isArray()) {
        ArrayNode list = soFar instanceof ArrayNode begun ? begun : whole.putArray(name);
        value.forEach(element -> addElement(list, element));
      } else {
        whole.set(name, value);
      }
    });
  }

  /** OpenRouter streams a block of reasoning in pieces, and its signature is over all of them. */
  private static void addElement(ArrayNode list, JsonNode element) {
    if (list.path(list.size() - 1) instanceof ObjectNode last
        && Json.text(element, "type", "").matches("reasoning\\.(text|summary)")
        && last.path("type").equals(element.path("type"))
        && last.path("index").equals(element.path("index"))
        && (Json.text(last, "signature", "").isEmpty()
            || Json.text(element, "text", "").isEmpty())) {
      add(last, element, Set.of());
    } else {
      list.add(element);
    }
  }
}
