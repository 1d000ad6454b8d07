package dev.stayline.cli.display;

import static java.util.stream.Collectors.joining;

import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Shows tool calls as they change. Each piece of content is shown once, however often it is sent.
 */
final class ToolCalls {
  static final Set<String> FIELDS = Set.of("title", "status", "content", "rawInput");

  private static final int OUTPUT_LINES = 8;
  private static final int DIFF_LINES = 40;
  private static final int CONTEXT_LINES = 3;

  /** Every line, and colours as symbols: in a command, what looks like one can hold a ";". */
  private static final int EXACTLY = Integer.MAX_VALUE;

  /** What the reader has seen of a call. */
  private static final class Shown {
    boolean heading;
    String status = "";
    boolean diff;
    String output = "";
  }

  private final Screen screen;
  private final Conversation conversation;
  private final Map<ToolCall, Shown> calls = new WeakHashMap<>();

  ToolCalls(Screen screen, Conversation conversation) {
    this.screen = screen;
    this.conversation = conversation;
  }

  void changed(ToolCall call) {
    Shown shown = calls.computeIfAbsent(call, _ -> new Shown());
    String status = call.text("status", "");
    if (call.isFinished() && !status.equals(shown.status)) {
      boolean done = status.equals("completed");
      screen.line(
          done ? Style.GOOD : Style.BAD,
          (done ? "✓ " : "✗ ") + titleOf(call) + (done ? "" : " (" + status + ")"));
      content(call, shown, false);
      output(call, shown);
    } else if (!call.isFinished() && !shown.heading) {
      shown.heading = true;
      screen.line(Style.FAINT, "• " + titleOf(call));
    }
    shown.status = status;
  }

  /** Shows the output of calls that never finished, or that printed only afterwards. */
  void turnEnded() {
    for (ToolCall call : conversation.calls()) {
      Shown shown = calls.get(call);
      if (shown != null && !newOutput(call, shown).isEmpty()) {
        screen.line(Style.FAINT, "• " + titleOf(call));
        output(call, shown);
      }
    }
  }

  private static String titleOf(ToolCall call) {
    return Printable.line(call.text("title", "Tool call"));
  }

  /** Shows in full what is to be approved: the diff or, failing that, the exact input. */
  void subjectOf(JsonNode permissionParams, ToolCall call) {
    Shown shown = calls.computeIfAbsent(call, _ -> new Shown());
    JsonNode input = call.field("rawInput");
    String command =
        Json.text(
            permissionParams.path("subject").has("command")
                ? permissionParams.path("subject")
                : input,
            "command");
    String description = Json.text(permissionParams, "description");
    if (description != null) {
      indented(Style.PLAIN, description.lines().toList(), EXACTLY);
    }
    if (command != null) {
      indented(Style.PLAIN, ("$ " + command).lines().toList(), EXACTLY);
    }
    shown.diff = false;
    content(call, shown, true);
    if (command == null && !shown.diff && (!input.isEmpty() || input.isString())) {
      indented(Style.PLAIN, List.of(input.toString()), 1);
    }
  }

  private void content(ToolCall call, Shown shown, boolean whole) {
    boolean skipDiffs = shown.diff;
    Stream<JsonNode> pieces =
        call.streamed().stream().filter(piece -> whole || !piece.has("content"));
    for (JsonNode item : Stream.concat(call.field("content").valueStream(), pieces).toList()) {
      if (item.has("content")) {
        indented(
            Style.FAINT,
            Content.plainText(item.path("content")).lines().toList(),
            whole ? EXACTLY : OUTPUT_LINES);
      } else if ("diff".equals(Json.text(item, "type")) && !skipDiffs) {
        shown.diff = true;
        indented(null, diffOf(item), whole ? EXACTLY : DIFF_LINES);
      }
    }
  }

  private void output(ToolCall call, Shown shown) {
    indented(Style.FAINT, newOutput(call, shown).lines().toList(), OUTPUT_LINES);
    shown.output = outputOf(call);
  }

  private String newOutput(ToolCall call, Shown shown) {
    String all = outputOf(call);
    return all.startsWith(shown.output) ? all.substring(shown.output.length()) : all;
  }

  /** Returns what was streamed, as one text, since a piece may end in the middle of a line. */
  private String outputOf(ToolCall call) {
    return (call.isCut() ? "[earlier output left out]\n" : "")
        + call.field("content").valueStream().map(conversation::outputOf).collect(joining())
        + call.streamed().stream()
            .map(piece ->
                piece.has("content")
                    ? Content.plainText(piece.path("content"))
                    : conversation.outputOf(piece))
            .collect(joining());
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
