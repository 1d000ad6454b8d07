package dev.stayline.feature.history;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DigestOperations.EntryKind;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** Condenses events into a transcript's entries. Thoughts and the output of tools are left out. */
final class TranscriptBuilder {
  private static final int LINE_CHARS = 300;

  /** What an entry costs beside its text, so that a page of empty ones is bounded too. */
  private static final int ENTRY_CHARS = 32;

  private record Draft(long seq, EntryKind kind, StringBuilder text) {}

  private final Conversation conversation =
      new Conversation(Conversation.Keep.only("title", "status"));

  /** By the number of what each is about, in order of appearance. */
  private final SequencedMap<Long, Draft> drafts = new LinkedHashMap<>();

  private final int maxChars;
  private long chars;

  TranscriptBuilder(int maxChars) {
    this.maxChars = maxChars;
  }

  /** A page goes past its size to finish a message, unless that is longer than a page itself. */
  private boolean isFull() {
    if (chars < maxChars) {
      return false;
    }
    Draft last = drafts.lastEntry().getValue();
    return last.kind() != EntryKind.AGENT
        || last.text().length() >= maxChars
        || chars >= 2L * maxChars;
  }

  /** Returns false for an event that belongs to the next page, after which it takes no more. */
  boolean add(Event event) {
    if (isFull()) {
      return false;
    }
    boolean finishing = chars >= maxChars;
    int entries = drafts.size();
    switch (conversation.add(event)) {
      case Change.Said said when said.voice() == Update.Voice.AGENT ->
          write(said.message(), event, EntryKind.AGENT, said::applyTo);
      case Change.Called(ToolCall call, JsonNode update, _) when update.has("toolCallId") -> {
        String title = call.text("title", Json.text(update, "toolCallId", ""));
        String line =
            "%s (%s)"
                .formatted(
                    Content.excerpt(title, LINE_CHARS),
                    Content.excerpt(call.text("status", "pending"), 32));
        // Its first event may be a request, which has an entry of its own.
        write(-call.seq(), event, EntryKind.TOOL, text -> text.replace(0, text.length(), line));
      }
      case Change.Asked(RequestOpened request, _) ->
          begin(event, EntryKind.QUESTION, Content.excerpt(request.subject(), LINE_CHARS));
      case Change.Happened(EventData data) -> happened(event, data);
      default -> {}
    }
    if (finishing && drafts.size() > entries) {
      drafts.pollLastEntry();
      return false;
    }
    return true;
  }

  private void happened(Event event, EventData data) {
    switch (data) {
      case TurnStarted(List<JsonNode> content) -> {
        if (!content.isEmpty()) {
          begin(
              event,
              EntryKind.USER,
              content.stream().map(Content::plainText).collect(joining("\n")));
        }
      }
      case RequestResolved resolved -> begin(event, EntryKind.ANSWER, resolved.verdict());
      case TurnEnded end ->
          begin(
              event,
              EntryKind.END,
              end.stopReason()
                  + (end.error() == null
                      ? ""
                      : ": " + Content.excerpt(end.error().message(), LINE_CHARS)));
      case EventsLost(long _, String message) -> begin(event, EntryKind.NOTICE, message);
      case ContextLost(String message) -> begin(event, EntryKind.NOTICE, message);
      default -> {}
    }
  }

  private void begin(Event event, EntryKind kind, String text) {
    write(event.seq(), event, kind, draft -> draft.append(text));
  }

  private void write(long key, Event event, EntryKind kind, Consumer<StringBuilder> edit) {
    chars += drafts.containsKey(key) ? 0 : ENTRY_CHARS;
    StringBuilder text =
        drafts.computeIfAbsent(key, _ -> new Draft(event.seq(), kind, new StringBuilder())).text();
    chars -= text.length();
    edit.accept(text);
    chars += text.length();
  }

  /**
   * Returns the entries. One that a single event took far past {@code maxChars} is cut, and says
   * so.
   */
  List<TranscriptEntry> entries() {
    return drafts.values().stream()
        .map(draft -> new TranscriptEntry(draft.seq(), draft.kind(), cut(draft.text())))
        .toList();
  }

  private String cut(StringBuilder text) {
    if (text.length() <= 2L * maxChars) {
      return text.toString();
    }
    int end = Character.isLowSurrogate(text.charAt(maxChars)) ? maxChars - 1 : maxChars;
    return "%s… [%d more characters; a larger maxChars shows them]"
        .formatted(text.substring(0, end), text.length() - end);
  }
}
