package dev.stayline.cli.display;

import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Shows the diffs in a tool call's content. */
public final class Diffs {
  private static final int CONTEXT_LINES = 3;

  private Diffs() {}

  static List<String> linesOf(ToolCall call) {
    return Stream.concat(call.field("content").valueStream(), call.streamed().stream())
        .filter(item -> "diff".equals(Json.text(item, "type")))
        .flatMap(item -> diffOf(item).stream())
        .toList();
  }

  public static Style styleOf(String line) {
    return line.startsWith("+") ? Style.GOOD : line.startsWith("-") ? Style.BAD : Style.FAINT;
  }

  private static List<String> diffOf(JsonNode item) {
    if (item.has("changes")) {
      return Content.patchOf(item).lines().toList();
    }
    String path = Json.text(item, "path", "");
    List<String> before = Json.text(item, "oldText", "").lines().toList();
    List<String> after = Json.text(item, "newText", "").lines().toList();
    return UnifiedDiffUtils.generateUnifiedDiff(
        before.isEmpty() ? "/dev/null" : path,
        path,
        before,
        DiffUtils.diff(before, after),
        CONTEXT_LINES);
  }
}
