package dev.stayline.feature.history;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.AgentUpdate;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.DigestOperations.EntryKind;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Condenses events into a transcript's entries. Thoughts and the output of tools are left out. */
final class Digest {
  private static final int LINE_CHARS = 300;

  /** What an entry costs beside its text, so that a page of empty ones is bounded too. */
  private static final int ENTRY_CHARS = 32;

  private record Draft(long seq, EntryKind kind, StringBuilder text) {}

  private record Tool(Draft draft, String title, String status) {}

  private final List<Draft> drafts = new ArrayList<>();
  private final Map<String, Tool> tools = new HashMap<>();
  private final Map<String, Draft> messages = new HashMap<>();
  private @Nullable Draft unnamedMessage;
  private long chars;

  void add(Event event) {
    switch (event.payload()) {
      case AgentUpdate(RawJson update) -> add(event, Update.of(update.tree()));
      case TurnStarted(List<JsonNode> content) -> {
        // Some agents number their tool calls and messages afresh in every turn.
        tools.clear();
        messages.clear();
        if (!content.isEmpty()) {
          begin(
              event,
              EntryKind.USER,
              content.stream().map(Content::plainText).collect(joining("\n")));
        }
      }
      case RequestOpened request ->
          begin(event, EntryKind.QUESTION, Content.excerpt(request.subject(), LINE_CHARS));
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

  private void add(Event event, Update update) {
    switch (update) {
      case Update.Message message
          when message.voice() == Update.Voice.AGENT && !message.content().isEmpty() -> {
        Draft draft = draftOf(event, message.messageId());
        write(draft, message.whole(), Content.plainText(message.content()));
      }
      case Update.ToolCall(String id, JsonNode fields) -> {
        Tool known =
            tools.computeIfAbsent(
                id, _ -> new Tool(begin(event, EntryKind.TOOL, ""), id, "pending"));
        Tool now =
            new Tool(
                known.draft(),
                Json.text(fields, "title", known.title()),
                Json.text(fields, "status", known.status()));
        tools.put(id, now);
        write(
            now.draft(),
            true,
            Content.excerpt(now.title(), LINE_CHARS)
                + " ("
                + Content.excerpt(now.status(), 32)
                + ")");
      }
      default -> {}
    }
  }

  private Draft draftOf(Event event, @Nullable String messageId) {
    if (messageId != null) {
      return messages.computeIfAbsent(messageId, _ -> begin(event, EntryKind.AGENT, ""));
    }
    if (unnamedMessage == null) {
      unnamedMessage = begin(event, EntryKind.AGENT, "");
    }
    return unnamedMessage;
  }

  private Draft begin(Event event, EntryKind kind, String text) {
    unnamedMessage = null;
    drafts.add(new Draft(event.seq(), kind, new StringBuilder(text)));
    chars += ENTRY_CHARS + text.length();
    return drafts.getLast();
  }

  private void write(Draft draft, boolean replace, String text) {
    if (replace) {
      chars -= draft.text().length();
      draft.text().setLength(0);
    }
    draft.text().append(text);
    chars += text.length();
  }

  long chars() {
    return chars;
  }

  /**
   * Returns the entries. One that a single event took far past {@code maxChars} is cut, and says
   * so.
   */
  List<TranscriptEntry> entries(int maxChars) {
    return drafts.stream()
        .map(draft -> new TranscriptEntry(draft.seq(), draft.kind(), cut(draft.text(), maxChars)))
        .toList();
  }

  private static String cut(StringBuilder text, int maxChars) {
    if (text.length() <= 2L * maxChars) {
      return text.toString();
    }
    int end = Character.isLowSurrogate(text.charAt(maxChars)) ? maxChars - 1 : maxChars;
    return "%s… [%d more characters; a larger maxChars shows them]"
        .formatted(text.substring(0, end), text.length() - end);
  }
}
