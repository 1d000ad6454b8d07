package dev.stayline.core.session.history;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.conversation.TranscriptBuilder;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.DigestOperations.EntryKind;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Condenses what follows one prompt, and notes the message with which the agent ended. */
public final class ShortTurn {
  private static final int MAX_CHARS = 1 << 20;
  private static final int LAST_WORDS = 200;

  private final TranscriptBuilder transcript = new TranscriptBuilder(MAX_CHARS);
  private @Nullable String messageId;
  private boolean cut;

  void add(Event event) {
    EventData data = event.payload();
    if (data instanceof EventData.ContextGiven || data instanceof EventData.SessionRewound) {
      return;
    }
    cut |= !transcript.add(event);
    if (data instanceof EventData.AgentUpdate(RawJson raw)) {
      switch (Update.of(raw.tree())) {
        case Update.Message said when said.voice() == Update.Voice.AGENT ->
            messageId = said.messageId();
        case Update.ToolCall call when call.fields().has("title") -> messageId = null;
        default -> {}
      }
    } else if (data instanceof EventData.TurnSteered
        || (data instanceof TurnEnded end && !end.stopReason().equals(TurnEnded.END_TURN))) {
      messageId = null;
    }
  }

  /** Adds something that is in no event, under another's number. */
  void add(Event at, EventData data) {
    add(new Event(at.seq(), at.at(), EventTypes.nameOf(data), null, null, null, RawJson.of(data)));
  }

  EventData.TurnCopied finish(boolean imported, String prompt) {
    List<TranscriptEntry> entries = new ArrayList<>(transcript.entries());
    entries.removeIf(
        entry -> entry.kind() == EntryKind.END && entry.text().equals(TurnEnded.END_TURN));
    if (cut) {
      entries.add(
          new TranscriptEntry(
              0, EntryKind.NOTICE, "The rest of this long turn is left out.", null, null, null));
    }
    return new EventData.TurnCopied(imported, prompt, entries, messageId);
  }

  /** Returns the end of a turn's reply, in a form that a replay of it has too. */
  static String lastWordsOf(EventData.TurnCopied turn) {
    String words =
        turn.entries().stream()
            .filter(entry -> entry.kind() == EntryKind.AGENT && entry.subagent() == null)
            .map(TranscriptEntry::text)
            .collect(joining())
            .replaceAll("[\\s\\x{10000}-\\x{10FFFF}]", "");
    return words.substring(Math.max(0, words.length() - LAST_WORDS));
  }

  public static long sizeOf(EventData.TurnCopied turn) {
    return turn.prompt().length()
        + turn.entries().stream()
            .mapToLong(entry ->
                50L + entry.text().length() + Objects.toString(entry.output(), "").length())
            .sum();
  }
}
