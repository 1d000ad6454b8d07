package dev.stayline.feature.history;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.Grant;
import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Choices;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.conversation.Endings;
import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.conversation.Subagent;
import dev.stayline.protocol.conversation.Terminal;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestRefused;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Joins a session's events into whole messages, so that a word is found however it was cut into
 * chunks.
 */
final class MessageCollector {
  /** A longer message is indexed in several parts. */
  private static final int MAX_CHARS = 256 * 1024;

  /**
   * Unfinished messages are read again whenever the session has grown, so they are finished at the
   * first pause after this much of the journal.
   */
  private static final int OPEN_BYTES = 1 << 20;

  /** Of a command's output, the start and the end are indexed. */
  private static final int OUTPUT_CHARS = 32 * 1024;

  private static final Conversation.Keep KEEP =
      new Conversation.Keep(
          1024, OUTPUT_CHARS, Set.of("title", "content", "rawInput", "rawOutput")::contains);

  /** The text is made only when it is wanted, since most events change it. */
  private record Draft(long seq, String at, String voice, Supplier<String> text) {}

  private final List<SearchIndex.Message> finished = new ArrayList<>();

  /** What later events of the turn may still change, by the thing that each is about. */
  private final SequencedMap<Object, Draft> drafts = new LinkedHashMap<>();

  private final Map<Long, StringBuilder> messages = new HashMap<>();
  private Conversation conversation = new Conversation(KEEP);
  private long bytes;

  void add(Event event) {
    bytes += drafts.isEmpty() ? 0 : event.data().length();
    take(event, conversation.add(event));
  }

  private void take(Event event, Change change) {
    switch (change) {
      // A v2 agent echoes the prompt.
      case Change.Said said when said.voice() != Update.Voice.USER -> {
        StringBuilder text = messages.computeIfAbsent(said.message(), _ -> new StringBuilder());
        draft(said.message(), event, said.voice().name().toLowerCase(Locale.ROOT), text::toString);
        said.applyTo(text);
        if (text.length() >= MAX_CHARS || bytes >= 8 * OPEN_BYTES) {
          finish();
        }
      }
      case Change.Called(ToolCall call, _, _) -> work(call, event, "tool", () -> textOf(call));
      case Change.Printed(Terminal terminal) ->
          work(
              terminal,
              event,
              "tool",
              () -> terminal.belongsToCall() ? "" : Output.abridged(terminal.text(), OUTPUT_CHARS));
      case Change.Delegated(Subagent child) when !child.task().isEmpty() ->
          work(child.sessionId(), event, "tool", () -> lines(child.title(), child.task()));
      case Change.Planned(List<JsonNode> steps) when !steps.isEmpty() ->
          work(
              Change.Planned.class,
              event,
              "plan",
              () ->
                  steps.stream()
                      .map(step -> Json.text(step, "content", ""))
                      .collect(joining("\n")));
      case Change.OfSubagent(_, Change own) -> take(event, own);
      case Change.Asked(RequestOpened request, _)
          when request.kind() == RequestOpened.Kind.ELICITATION ->
          whole(event, "question", lines(request.title(), String.join("\n", Choices.of(request))));
      case Change.Happened(EventData data) -> happened(event, data);
      default -> {}
    }
  }

  private void happened(Event event, EventData data) {
    switch (data) {
      case TurnStarted(List<JsonNode> content) -> {
        whole(event, "user", content.stream().map(Content::plainText).collect(joining("\n")));
        finish();
      }
      case EventData.TurnSteered steered ->
          whole(event, "user", Content.plainText(steered.content()));
      case EventData.TurnCopied turn -> {
        whole(event, "user", turn.prompt());
        for (TranscriptEntry entry : turn.entries()) {
          String voice =
              switch (entry.kind()) {
                case USER, AGENT, TOOL, PLAN, QUESTION ->
                    entry.kind().name().toLowerCase(Locale.ROOT);
                default -> "notice";
              };
          draft(
              new Object(),
              event,
              voice,
              () -> lines(entry.text(), Objects.toString(entry.output(), "")));
        }
        finish();
      }
      case RequestResolved answer -> whole(event, "user", Choices.saidIn(answer));
      case RequestRefused(String method, JsonNode params) ->
          whole(
              event,
              "notice",
              Output.abridged(lines(method, Objects.toString(params, "")), OUTPUT_CHARS));
      case SessionNotice(String message, Grant _) -> whole(event, "notice", message);
      case TurnEnded end -> {
        if (end.error() != null
            && messages.values().stream()
                .noneMatch(said -> Endings.restates(said.toString(), end))) {
          whole(event, "notice", end.error().message());
        }
        finish();
      }
      default -> {}
    }
  }

  /** What other tools return is mostly the folder's own files, which would drown all else. */
  private static String textOf(ToolCall call) {
    String title = call.text("title", "");
    String command = Json.text(call.input(), "command", "");
    return call.isCommand()
        ? lines(
            title,
            title.contains(command) ? "" : command,
            Output.abridged(call.output(), OUTPUT_CHARS))
        : title;
  }

  private static String lines(String... texts) {
    return Stream.of(texts).filter(text -> !text.isEmpty()).collect(joining("\n"));
  }

  private void whole(Event event, String voice, String text) {
    if (!text.isEmpty()) {
      work(event.seq(), event, voice, () -> text);
    }
  }

  private void work(Object subject, Event event, String voice, Supplier<String> text) {
    draft(subject, event, voice, text);
    if (bytes >= OPEN_BYTES) {
      finish();
    }
  }

  private void draft(Object subject, Event event, String voice, Supplier<String> text) {
    drafts.merge(
        subject,
        new Draft(event.seq(), event.at(), voice, text),
        (first, _) -> new Draft(first.seq(), first.at(), voice, text));
  }

  /** What follows is folded afresh, as it would be after a restart. */
  private void finish() {
    finished.addAll(unfinished());
    drafts.clear();
    conversation = new Conversation(KEEP);
    messages.clear();
    bytes = 0;
  }

  /** Returns the messages that later events may still change. A huge message is cut at spaces. */
  List<SearchIndex.Message> unfinished() {
    List<SearchIndex.Message> parts = new ArrayList<>();
    for (Draft draft : drafts.values()) {
      String text = draft.text().get();
      for (int start = 0, end; start < text.length(); start = end) {
        int space = start + MAX_CHARS >= text.length() ? -1 : text.indexOf(" ", start + MAX_CHARS);
        end = Math.min(space < 0 ? text.length() : space, start + 2 * MAX_CHARS);
        parts.add(
            new SearchIndex.Message(
                draft.seq(), draft.at(), draft.voice(), text.substring(start, end)));
      }
    }
    return parts;
  }

  /** Returns the first event of the unfinished messages, if there are any. */
  OptionalLong unfinishedFrom() {
    return drafts.values().stream().mapToLong(Draft::seq).findFirst();
  }

  List<SearchIndex.Message> finished() {
    return finished;
  }
}
