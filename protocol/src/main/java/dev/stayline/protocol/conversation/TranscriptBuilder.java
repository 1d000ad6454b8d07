package dev.stayline.protocol.conversation;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.Grant;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestRefused;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Milestone;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DigestOperations.EntryKind;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import dev.stayline.protocol.text.Excerpt;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Condenses events into a transcript's entries. Thoughts, and what tools other than commands
 * return, are left out.
 */
public final class TranscriptBuilder {
  private static final int LINE_CHARS = 300;

  /** What an entry costs beside its text, so that a page of empty ones is bounded too. */
  private static final int ENTRY_CHARS = 32;

  /** A question keeps its end, which is where a long command would hide something. */
  private static final int LONG_LINE_CHARS = 4000;

  private static final int OUTPUT_CHARS = 600;

  private static final class Draft {
    final long seq;
    final EntryKind kind;
    final StringBuilder text = new StringBuilder();
    @Nullable String output;
    @Nullable List<String> choices;
    @Nullable String subagent;

    Draft(long seq, EntryKind kind) {
      this.seq = seq;
      this.kind = kind;
    }

    long chars() {
      return (long) text.length()
          + Objects.toString(output, "").length()
          + Objects.toString(choices, "").length()
          + Objects.toString(subagent, "").length();
    }

    void replace(String line) {
      text.replace(0, text.length(), line);
    }
  }

  private final Conversation conversation =
      new Conversation(
          new Conversation.Keep(
              128, 4 * OUTPUT_CHARS, Set.of("title", "status", "content", "rawOutput")::contains));

  /** The entry of each subagent, of each terminal without a call, and of each plan in this turn. */
  private final Map<Object, Long> keys = new HashMap<>();

  /** By the number of what each is about, in order of appearance. */
  private final SequencedMap<Long, Draft> drafts = new LinkedHashMap<>();

  private final int maxChars;
  private long chars;

  public TranscriptBuilder(int maxChars) {
    this.maxChars = maxChars;
  }

  /** A page goes past its size to finish a message, unless that is longer than a page itself. */
  private boolean isFull() {
    if (chars < maxChars) {
      return false;
    }
    Draft last = drafts.lastEntry().getValue();
    return last.kind != EntryKind.AGENT || last.text.length() >= maxChars || chars >= 2L * maxChars;
  }

  /** Returns false for an event that belongs to the next page, after which it takes no more. */
  public boolean add(Event event) {
    if (isFull()) {
      return false;
    }
    boolean finishing = chars >= maxChars;
    int entries = drafts.size();
    take(event, conversation.add(event), null);
    if (finishing && drafts.size() > entries) {
      while (drafts.size() > entries) {
        drafts.pollLastEntry();
      }
      return false;
    }
    return true;
  }

  private void take(Event event, Change change, @Nullable String subagent) {
    switch (change) {
      case Change.Said said when said.voice() == Update.Voice.AGENT ->
          write(
              said.message(), event, EntryKind.AGENT, subagent, draft -> said.applyTo(draft.text));
      // Its first event may be a request, which has an entry of its own.
      case Change.Called(ToolCall call, JsonNode update, _) ->
          write(
              -call.seq(),
              event,
              EntryKind.TOOL,
              call.madeUnder().orElse(subagent),
              draft -> describe(call, Json.text(update, "toolCallId", "Tool call"), draft));
      case Change.Printed(Terminal terminal) when terminal.size() > 0 ->
          write(
              keyOf(terminal, event),
              event,
              EntryKind.TOOL,
              subagent,
              draft -> {
                draft.replace(
                    line(
                        terminal.command().isEmpty() ? "A command" : terminal.command(),
                        terminal
                            .exit()
                            .map(exit -> exit.words().orElse("ended"))
                            .orElse("in_progress")));
                draft.output = Output.abridged(terminal.text(), OUTPUT_CHARS);
              });
      case Change.Planned(List<JsonNode> steps) when !steps.isEmpty() ->
          write(
              keyOf(List.of(EntryKind.PLAN, String.valueOf(subagent)), event),
              event,
              EntryKind.PLAN,
              subagent,
              draft ->
                  draft.replace(
                      steps.stream().map(TranscriptBuilder::step).collect(joining("\n"))));
      case Change.Delegated(Subagent child) ->
          write(
              keyOf(child.sessionId(), event),
              event,
              EntryKind.SUBAGENT,
              null,
              draft ->
                  draft.replace(
                      line(child.title(), child.status())
                          + after(
                              Excerpt.of(
                                  child.error().isEmpty() ? child.task() : child.error(),
                                  LINE_CHARS))));
      case Change.OfSubagent(String id, Change own) ->
          take(event, own, conversation.subagent(id).title());
      case Change.Asked(RequestOpened request, _) ->
          write(
              event.seq(),
              event,
              EntryKind.QUESTION,
              null,
              draft -> {
                draft.replace(Excerpt.of(request.subject(), LONG_LINE_CHARS));
                List<String> choices = request.needsAnswer() ? Choices.of(request) : List.of();
                draft.choices =
                    choices.isEmpty()
                        ? null
                        : choices.stream()
                            .limit(32)
                            .map(each -> Excerpt.of(each, LINE_CHARS))
                            .toList();
              });
      case Change.Other(String kind, JsonNode fields) when kind.equals("notice") ->
          begin(
              event,
              EntryKind.NOTICE,
              Excerpt.of(
                  Json.text(fields, "title", "") + after(Json.text(fields, "description", "")),
                  LINE_CHARS));
      case Change.Happened(EventData data) -> happened(event, data);
      default -> {}
    }
  }

  private static void describe(ToolCall call, String untitled, Draft draft) {
    String status = Excerpt.of(call.text("status", "pending"), 32);
    draft.replace(
        line(
            call.text("title", untitled),
            status + call.exit().flatMap(ExitStatus::words).map(", "::concat).orElse("")));
    String output = call.isCommand() ? Output.abridged(call.output(), OUTPUT_CHARS) : "";
    draft.output = output.isEmpty() ? draft.output : output;
    if (call.isFinished()) {
      call.releaseContent();
    }
  }

  private static String step(JsonNode step) {
    String content = Json.text(step, "content", "");
    return step.has("status")
        ? line(content, Excerpt.of(Json.text(step, "status", ""), 32))
        : content;
  }

  private static String line(String title, String status) {
    return "%s (%s)".formatted(Excerpt.of(title, LINE_CHARS), status);
  }

  private static String after(String words) {
    return words.isEmpty() ? "" : ": " + words;
  }

  private long keyOf(Object subject, Event event) {
    return keys.computeIfAbsent(subject, _ -> event.seq());
  }

  private void happened(Event event, EventData data) {
    switch (data) {
      case TurnStarted(List<JsonNode> content) -> {
        keys.keySet().removeIf(List.class::isInstance);
        if (!content.isEmpty()) {
          begin(
              event,
              EntryKind.USER,
              content.stream().map(Content::plainText).collect(joining("\n")));
        }
      }
      case EventData.TurnSteered steered -> {
        keys.put(Set.of(steered.submissionId()), event.seq());
        begin(event, EntryKind.USER, Content.plainText(steered.content()));
      }
      case EventData.SteerRefused(String id) -> drafts.remove(keys.remove(Set.of(id)));
      case EventData.TurnCopied turn -> copied(event, turn);
      case Milestone milestone -> begin(event, EntryKind.NOTICE, milestone.message());
      case RequestResolved resolved ->
          begin(event, EntryKind.ANSWER, resolved.verdict() + after(Choices.saidIn(resolved)));
      case RequestRefused(String method, JsonNode params) ->
          begin(
              event,
              EntryKind.NOTICE,
              Excerpt.of(
                  "Refused the agent's request %s%s"
                      .formatted(method, after(Objects.toString(params, ""))),
                  LINE_CHARS));
      case TurnEnded end -> ended(event, end);
      case EventsLost(long _, String message) -> begin(event, EntryKind.NOTICE, message);
      case ContextLost(String message) -> begin(event, EntryKind.NOTICE, message);
      case EventData.GitAction(String message) -> begin(event, EntryKind.NOTICE, message);
      case EventData.ScriptEnded end when !end.succeeded() ->
          begin(event, EntryKind.NOTICE, "%s failed".formatted(Endings.titleOfScript(end.name())));
      case SessionNotice(String message, Grant _) -> begin(event, EntryKind.NOTICE, message);
      default -> {}
    }
  }

  /** No event has the keys of its entries. */
  private void copied(Event event, EventData.TurnCopied turn) {
    begin(event, EntryKind.USER, turn.prompt());
    for (TranscriptEntry entry : turn.entries()) {
      write(
          Long.MIN_VALUE + drafts.size(),
          event,
          entry.kind(),
          entry.subagent(),
          draft -> {
            draft.replace(entry.text());
            draft.output = entry.output();
            draft.choices = entry.choices();
          });
    }
  }

  private void ended(Event event, TurnEnded end) {
    Map.Entry<Long, Draft> last = drafts.lastEntry();
    // A page that is being finished must see this event add an entry.
    if (last != null
        && chars < maxChars
        && last.getValue().kind == EntryKind.AGENT
        && Endings.restates(last.getValue().text.toString(), end)) {
      chars -= ENTRY_CHARS + drafts.pollLastEntry().getValue().chars();
    }
    String reason = end.error() == null ? "" : Excerpt.of(end.error().message(), LONG_LINE_CHARS);
    begin(event, EntryKind.END, end.stopReason() + after(reason));
  }

  private void begin(Event event, EntryKind kind, String text) {
    write(event.seq(), event, kind, null, draft -> draft.replace(text));
  }

  private void write(
      long key, Event event, EntryKind kind, @Nullable String subagent, Consumer<Draft> edit) {
    chars += drafts.containsKey(key) ? 0 : ENTRY_CHARS;
    Draft draft = drafts.computeIfAbsent(key, _ -> new Draft(event.seq(), kind));
    chars -= draft.chars();
    draft.subagent = subagent == null ? null : Excerpt.of(subagent, LINE_CHARS);
    edit.accept(draft);
    chars += draft.chars();
  }

  /**
   * Returns the entries. One that a single event took far past {@code maxChars} is cut, and says
   * so.
   */
  public List<TranscriptEntry> entries() {
    return drafts.values().stream()
        .map(draft ->
            new TranscriptEntry(
                draft.seq,
                draft.kind,
                cut(draft.text),
                draft.output,
                draft.choices,
                draft.subagent))
        .toList();
  }

  private String cut(StringBuilder text) {
    if (text.length() <= 2L * maxChars) {
      return text.toString();
    }
    int end = Excerpt.boundary(text, maxChars);
    return "%s… [%d more characters; a larger maxChars shows them]"
        .formatted(text.substring(0, end), text.length() - end);
  }
}
