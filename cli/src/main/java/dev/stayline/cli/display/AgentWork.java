package dev.stayline.cli.display;

import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Subagent;
import dev.stayline.protocol.conversation.Terminal;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Shows what one agent says and does: the session's own, or a subagent. */
final class AgentWork {
  private static final int REMEMBERED_CHARS = 8192;

  private final Column screen;
  private final ToolCalls tools;
  private final StringBuilder lastWords = new StringBuilder();
  private List<String> planSteps = List.of();
  private String planStepUnderWay = "";
  private long lastMessage;
  private @Nullable Subagent shownAs;

  AgentWork(Column screen, Supplier<OutputDetail> pace) {
    this.screen = screen;
    tools = new ToolCalls(screen, pace);
  }

  void show(Change change) {
    switch (change) {
      // The user's words come from the journal. An echo may also be of the gateway's own prompt.
      case Change.Said said when said.voice() != Update.Voice.USER -> message(said);
      case Change.Called called -> tools.changed(called);
      case Change.Printed(Terminal terminal) -> tools.printed(terminal);
      case Change.Asked(_, ToolCall call) -> tools.approvalShown(call);
      case Change.Planned(List<JsonNode> entries) -> plan(entries);
      case Change.Other(String kind, JsonNode fields) when kind.equals("notice") ->
          note(
              Printable.line(Json.text(fields, "title", ""))
                  + (fields.hasNonNull("description")
                      ? ": " + Json.text(fields, "description", "")
                      : ""));
      default -> {}
    }
  }

  /** Makes this the work of a subagent, and shows what is new about that. */
  void belongsTo(Subagent now) {
    screen.nest(now.title(), now.depth());
    Subagent before = shownAs;
    shownAs = now;
    if (before == null) {
      screen.heading();
    }
    if (!now.task().equals(before == null ? "" : before.task())) {
      note("Task: " + now.task());
    }
    if (!now.status().equals(Subagent.WORKING)
        && (before == null || !now.status().equals(before.status()))) {
      flush();
      boolean done = now.status().equals("done");
      screen.line(
          done ? Style.GOOD : Style.BAD,
          (done
                  ? "✓ The subagent is done"
                  : "✗ The subagent "
                      + (now.status().equals("failed") ? "failed" : "was cancelled"))
              + (now.error().isEmpty() ? "" : ": " + now.error()));
    }
  }

  /** Shows all that is being held back. */
  void flush() {
    screen.endLine();
    tools.flush();
  }

  /** Returns the start of the latest message, and forgets it. */
  String takeLastWords() {
    String words = lastWords.toString();
    lastWords.setLength(0);
    return words;
  }

  private void message(Change.Said said) {
    if (said.message() != lastMessage || (said.whole() && said.repeated() == 0)) {
      screen.endLine();
      lastWords.setLength(0);
    }
    lastMessage = said.message();
    String news = said.news();
    lastWords.append(news, 0, Math.min(news.length(), REMEMBERED_CHARS - lastWords.length()));
    screen.stream(said.voice() == Update.Voice.AGENT ? Style.REPLY : Style.FAINT, news);
  }

  /** Shows a plan whole when its steps change, and otherwise only the step now under way. */
  private void plan(List<JsonNode> entries) {
    List<String> steps =
        entries.stream().map(entry -> Printable.line(Json.text(entry, "content", ""))).toList();
    List<String> states = entries.stream().map(entry -> Json.text(entry, "status", "")).toList();
    int current = states.indexOf("in_progress");
    String underWay = current < 0 ? "" : steps.get(current);
    if (!steps.isEmpty() && !steps.equals(planSteps)) {
      note("Plan:");
      for (int i = 0; i < steps.size(); i++) {
        if (entries.size() == 1 && states.getFirst().isEmpty()) {
          Json.text(entries.getFirst(), "content", "").lines().forEach(line -> note("  " + line));
          break;
        }
        note(
            "  [%s] %s"
                .formatted(
                    states.get(i).equals("completed") ? "x" : i == current ? ">" : " ",
                    steps.get(i)));
      }
    } else if (current >= 0 && !underWay.equals(planStepUnderWay)) {
      note("Plan, step %d of %d: %s".formatted(current + 1, steps.size(), underWay));
    }
    planSteps = steps;
    planStepUnderWay = underWay;
  }

  private void note(String text) {
    screen.line(Style.FAINT, text);
  }
}
