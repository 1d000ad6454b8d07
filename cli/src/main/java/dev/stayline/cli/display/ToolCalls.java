package dev.stayline.cli.display;

import static java.util.stream.Collectors.joining;

import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * Shows tool calls as they change. Each piece of content is shown once, however often it is sent.
 */
final class ToolCalls {
  private static final int REMEMBERED = 256;
  private static final int OUTPUT_LINES = 8;
  private static final int DIFF_LINES = 40;
  private static final int CONTEXT_LINES = 3;

  /** Every line, and colours as symbols: in a command, what looks like one can hold a ";". */
  private static final int EXACTLY = Integer.MAX_VALUE;

  private static final class Shown {
    String title = "Tool call";
    String heading = "";
    String status = "";
    JsonNode content = MissingNode.getInstance();
    JsonNode input = MissingNode.getInstance();
    boolean diffShown;
  }

  private final Screen screen;
  private final SequencedMap<String, Shown> calls = new LinkedHashMap<>();

  ToolCalls(Screen screen) {
    this.screen = screen;
  }

  void update(JsonNode fields) {
    Shown call = merge(fields);
    String status = Json.text(fields, "status", call.status);
    boolean finished = Set.of("completed", "failed", "cancelled").contains(status);
    if (finished && !status.equals(call.status)) {
      boolean done = status.equals("completed");
      screen.line(
          done ? Style.GOOD : Style.BAD,
          (done ? "✓ " : "✗ ") + Printable.line(call.title) + (done ? "" : " (" + status + ")"));
      content(call, false);
    } else if (!finished && call.heading.isEmpty()) {
      call.heading = call.title;
      screen.line(Style.FAINT, "• " + Printable.line(call.title));
    }
    call.status = status;
  }

  /** Shows in full what is to be approved: the diff or, failing that, the exact input. */
  void subjectOf(JsonNode permissionParams) {
    Shown call = merge(Content.toolCallOf(permissionParams));
    String command =
        Json.text(
            permissionParams.path("subject").has("command")
                ? permissionParams.path("subject")
                : call.input,
            "command");
    String description = Json.text(permissionParams, "description");
    if (description != null) {
      indented(Style.PLAIN, description.lines().toList(), EXACTLY);
    }
    if (command != null) {
      indented(Style.PLAIN, ("$ " + command).lines().toList(), EXACTLY);
    }
    call.diffShown = false;
    content(call, true);
    if (command == null && !call.diffShown && (!call.input.isEmpty() || call.input.isString())) {
      indented(Style.PLAIN, List.of(call.input.toString()), 1);
    }
  }

  private Shown merge(JsonNode fields) {
    Shown call = calls.computeIfAbsent(Json.text(fields, "toolCallId", ""), _ -> new Shown());
    if (calls.size() > REMEMBERED) {
      calls.pollFirstEntry();
    }
    call.title = Json.text(fields, "title", call.title);
    call.content = fields.has("content") ? fields.path("content") : call.content;
    call.input = fields.has("rawInput") ? fields.path("rawInput") : call.input;
    return call;
  }

  void forget() {
    calls.clear();
  }

  private void content(Shown call, boolean whole) {
    boolean skipDiffs = call.diffShown;
    for (JsonNode item : call.content) {
      if (item.has("content")) {
        indented(
            Style.FAINT,
            Content.plainText(item.path("content")).lines().toList(),
            whole ? EXACTLY : OUTPUT_LINES);
      } else if ("diff".equals(Json.text(item, "type")) && !skipDiffs) {
        call.diffShown = true;
        indented(null, diffOf(item), whole ? EXACTLY : DIFF_LINES);
      }
    }
  }

  private static List<String> diffOf(JsonNode item) {
    if (item.has("changes")) {
      String changes =
          item.path("changes")
              .valueStream()
              .map(change ->
                  Json.text(change, "operation", "") + " " + Json.text(change, "path", ""))
              .collect(joining("\n"));
      return Json.text(item.path("patch"), "text", changes).lines().toList();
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

  /** With no style given, colours the lines as a diff. */
  private void indented(@Nullable Style style, List<String> lines, int limit) {
    lines.stream()
        .limit(limit)
        .map(line -> limit == EXACTLY ? line.replace('\u001b', '␛') : line)
        .forEach(line ->
            screen.line(
                style != null
                    ? style
                    : line.startsWith("+")
                        ? Style.GOOD
                        : line.startsWith("-") ? Style.BAD : Style.FAINT,
                "    " + line));
    if (lines.size() > limit) {
      screen.line(Style.FAINT, "    … %d more lines".formatted(lines.size() - limit));
    }
  }
}
