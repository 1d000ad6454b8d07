package dev.stayline.cli.display;

import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.ExitStatus;
import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.conversation.Terminal;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * Shows one agent's tool calls as they change. A command's output comes under its title, and its
 * exit code under that. Each piece is shown once, however often it is sent.
 */
final class ToolCalls {
  static final Set<String> FIELDS = Set.of("title", "status", "content", "rawInput", "rawOutput");

  private static final int DIFF_LINES = 40;
  private static final int REMEMBERED = 256;
  private static final long LIVE_FLUSH_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** What the reader has seen of a call, or of a terminal that has no call. */
  private final class Shown {
    final AbridgedLines lines = new AbridgedLines(this::outputLine);
    String title = "";
    String indent = "";
    String outcome = "";
    String content = "";
    boolean heading;
    boolean diff;
    boolean hasOutput;
    boolean hasPieces;
    boolean isStillRunning;
    long lastWrite = -1;
    long lastFlushNanos = System.nanoTime();

    void line(Style style, String text) {
      screen.line(style, indent + text);
      lastWrite = screen.writes();
    }

    boolean isLastOnScreen() {
      return lastWrite == screen.writes();
    }

    private void outputLine(String text) {
      if (!isLastOnScreen()) {
        heading = true;
        line(Style.FAINT, "• " + title);
      }
      hasOutput = true;
      line(Style.FAINT, "    " + text);
    }

    void flush() {
      lines.endLine(pace.get().firstLines);
      lines.flush();
    }
  }

  private record Position(int edition, long bytes) {}

  private final Column screen;
  private final Supplier<OutputDetail> pace;
  private final SequencedMap<Object, Shown> calls = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<Terminal, Position> terminals = new WeakHashMap<>();

  ToolCalls(Column screen, Supplier<OutputDetail> pace) {
    this.screen = screen;
    this.pace = pace;
  }

  private Shown shown(Object subject) {
    Shown shown = calls.computeIfAbsent(subject, _ -> new Shown());
    if (calls.size() > REMEMBERED) {
      calls.pollFirstEntry().getValue().flush();
    }
    return shown;
  }

  /** An approval has shown the call's diff already. */
  void approvalShown(ToolCall call) {
    Shown shown = shown(call);
    shown.diff = !Diffs.linesOf(call).isEmpty();
    shown.content = call.contentText();
  }

  void changed(Change.Called change) {
    ToolCall call = change.call();
    Shown shown = shown(call);
    shown.title = titleOf(call);
    shown.indent = call.madeUnder().isPresent() ? "│ " : "";
    String status = call.text("status", "");
    // Some agents announce a command under a stand-in title, before they know the command.
    boolean unnamed =
        call.isCommand()
            && status.equals("pending")
            && call.input().isObject()
            && !call.input().has("command");
    if (!call.isFinished() && !shown.heading && !unnamed) {
      shown.heading = true;
      shown.line(Style.FAINT, "• " + shown.title);
    }
    boolean over = call.isFinished() || call.exit().isPresent();
    long firstLines = firstLines(over);
    boolean outcomeLast = call.isCommand() || shown.hasOutput;
    if (!outcomeLast && call.isFinished()) {
      outcome(shown, status, Optional.empty());
      diff(call, shown);
    }
    // Until then content may be a description, or the arguments.
    if (call.isFinished()
        || (call.isCommand() && call.field("rawInput").has("command") && !change.first())) {
      content(call, shown, firstLines);
    }
    if (Update.of(change.update()) instanceof Update.ToolOutput(_, JsonNode piece)) {
      // Pieces follow the content, which so has to be shown first.
      content(call, shown, firstLines);
      if (!shown.hasPieces) {
        shown.lines.endLine(firstLines);
      }
      shown.hasPieces = true;
      shown.lines.add(Output.textOf(piece), firstLines);
    }
    for (Terminal terminal : call.terminals()) {
      output(terminal, shown, over);
    }
    if (call.isFinished() && call.isCommand() && !shown.hasOutput && shown.outcome.isEmpty()) {
      shown.flush();
      if (!shown.hasOutput && call.terminals().stream().allMatch(each -> each.size() == 0)) {
        shown.lines.add(call.output(), firstLines);
      }
    }
    if (call.isFinished() && (call.exit().isPresent() || change.update().has("status"))) {
      shown.flush();
      if (outcomeLast) {
        outcome(shown, status, call.exit());
        diff(call, shown);
      }
    } else {
      flushNowAndThen(shown);
    }
  }

  void printed(Terminal terminal) {
    if (terminal.size() == 0) {
      return;
    }
    Shown shown = shown(terminal);
    shown.title = terminal.command().isEmpty() ? "A command" : Printable.line(terminal.command());
    output(terminal, shown, terminal.exit().isPresent());
    if (terminal.exit().isPresent()) {
      shown.flush();
      outcome(shown, "completed", terminal.exit());
    } else {
      flushNowAndThen(shown);
    }
  }

  /** Shows the output that is being held back, of calls that have not finished. */
  void flush() {
    calls.forEach((subject, shown) -> {
      (subject instanceof ToolCall call ? call.terminals() : List.of((Terminal) subject))
          .forEach(terminal -> output(terminal, shown, true));
      shown.flush();
    });
  }

  private long firstLines(boolean over) {
    return (over && pace.get() == OutputDetail.LIVE ? OutputDetail.HISTORY : pace.get()).firstLines;
  }

  private void flushNowAndThen(Shown shown) {
    if (pace.get() == OutputDetail.LIVE
        && System.nanoTime() - shown.lastFlushNanos > LIVE_FLUSH_NANOS) {
      shown.lastFlushNanos = System.nanoTime();
      shown.lines.flush();
    }
  }

  private static String titleOf(ToolCall call) {
    String title = call.text("title", "Tool call");
    String command = call.isCommand() ? Json.text(call.input(), "command", "") : "";
    return Printable.line(
        call.madeUnder().map(parent -> parent + " › ").orElse("")
            + title
            + (title.contains(command) ? "" : ": " + Excerpt.of(command, 200)));
  }

  /** In ACP v1 each update has all the output so far. */
  private void content(ToolCall call, Shown shown, long firstLines) {
    String all = call.contentText();
    if (all.isEmpty() || shown.content.stripTrailing().equals(all.stripTrailing())) {
      return;
    }
    boolean grown = all.startsWith(shown.content);
    if (!grown || shown.hasPieces || !call.isCommand()) {
      shown.lines.endLine(firstLines);
    }
    shown.hasPieces = false;
    shown.lines.add(grown ? all.substring(shown.content.length()) : all, firstLines);
    shown.content = all;
  }

  /** A line that has not ended waits, since it may stop inside a character. */
  private void output(Terminal terminal, Shown shown, boolean toTheEnd) {
    Position seen = terminals.get(terminal);
    long from = seen == null || seen.edition() != terminal.edition() ? 0 : seen.bytes();
    long to = Math.max(from, toTheEnd ? terminal.size() : terminal.linesEnd());
    shown.lines.add(terminal.text(from, to), firstLines(toTheEnd));
    terminals.put(terminal, new Position(terminal.edition(), to));
  }

  /** A command that goes on in the background has a second outcome, when it ends. */
  private void outcome(Shown shown, String status, Optional<ExitStatus> exit) {
    boolean good = status.equals("completed") && exit.filter(ExitStatus::isFailure).isEmpty();
    String words =
        exit.filter(how -> good || how.isFailure())
            .flatMap(ExitStatus::words)
            .orElse(exit.isPresent() && !shown.outcome.isEmpty() && good ? "ended" : status);
    if (words.equals(shown.outcome) || (words.equals("ended") && !shown.isStillRunning)) {
      return;
    }
    shown.outcome = words;
    shown.isStillRunning = exit.isEmpty();
    boolean underOutput = shown.hasOutput && shown.isLastOnScreen();
    boolean plain = good && !words.equals("ended");
    shown.line(
        plain ? Style.GOOD : good ? Style.FAINT : Style.BAD,
        (plain ? "✓ " : good ? "• " : "✗ ")
            + (underOutput ? words : shown.title + (plain ? "" : " (" + words + ")")));
  }

  private void diff(ToolCall call, Shown shown) {
    List<String> lines = shown.diff ? List.of() : Diffs.linesOf(call);
    shown.diff |= !lines.isEmpty();
    long limit = Math.max(DIFF_LINES, pace.get() == OutputDetail.FULL ? lines.size() : 0);
    lines.stream().limit(limit).forEach(line -> shown.line(Diffs.styleOf(line), "    " + line));
    if (lines.size() > limit) {
      shown.line(Style.FAINT, "    … %d more lines".formatted(lines.size() - limit));
    }
  }
}
