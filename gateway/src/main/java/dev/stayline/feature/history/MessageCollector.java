package dev.stayline.feature.history;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Update;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.SequencedMap;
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

  private record Draft(long seq, String at, String voice, StringBuilder text) {}

  private final List<SearchIndex.Message> finished = new ArrayList<>();

  /** What later events of the turn may still change, by its first event. */
  private final SequencedMap<Long, Draft> drafts = new LinkedHashMap<>();

  private Conversation conversation = new Conversation(Conversation.Keep.only("title"));
  private long bytes;

  void add(Event event) {
    bytes += drafts.isEmpty() ? 0 : event.data().length();
    switch (conversation.add(event)) {
      // A v2 agent echoes the prompt.
      case Change.Said said when said.voice() != Update.Voice.USER -> {
        StringBuilder text =
            draft(said.message(), event, said.voice().name().toLowerCase(Locale.ROOT));
        said.applyTo(text);
        if (text.length() >= MAX_CHARS || bytes >= 8 * OPEN_BYTES) {
          finish();
        }
      }
      case Change.Called(ToolCall call, _, _) -> {
        if (call.field("title").isString()) {
          StringBuilder text = draft(call.seq(), event, "tool");
          text.replace(0, text.length(), call.text("title", ""));
        }
        if (bytes >= OPEN_BYTES) {
          finish();
        }
      }
      case Change.Happened(TurnStarted(List<JsonNode> content)) -> {
        draft(event.seq(), event, "user")
            .append(content.stream().map(Content::plainText).collect(joining("\n")));
        finish();
      }
      case Change.Happened(TurnEnded _) -> finish();
      default -> {}
    }
  }

  private StringBuilder draft(long key, Event event, String voice) {
    return drafts
        .computeIfAbsent(key, _ -> new Draft(event.seq(), event.at(), voice, new StringBuilder()))
        .text();
  }

  /** What follows is folded afresh, as it would be after a restart. */
  private void finish() {
    finished.addAll(unfinished());
    drafts.clear();
    conversation = new Conversation(Conversation.Keep.only("title"));
    bytes = 0;
  }

  /** Returns the messages that later events may still change. A huge message is cut at spaces. */
  List<SearchIndex.Message> unfinished() {
    List<SearchIndex.Message> parts = new ArrayList<>();
    for (Draft draft : drafts.values()) {
      StringBuilder text = draft.text();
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
