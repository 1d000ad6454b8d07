package dev.stayline.feature.history;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.ground.store.SearchIndex;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.AgentUpdate;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Joins a session's events into whole messages, so that a word is found however it was cut into
 * chunks.
 */
final class Passages {
  /** A longer message goes on in a new passage. */
  private static final int MAX_CHARS = 256 * 1024;

  private final List<SearchIndex.Passage> finished = new ArrayList<>();
  private final StringBuilder text = new StringBuilder();
  private @Nullable Event first;
  private String voice = "";
  private @Nullable String id;

  void add(Event event) {
    switch (event.payload()) {
      case AgentUpdate(RawJson update) -> add(event, Update.of(update.tree()));
      case TurnStarted(List<JsonNode> content) -> {
        finish();
        append(
            event,
            "user",
            null,
            content.stream().map(Content::plainText).collect(joining("\n")),
            true);
        finish();
      }
      case TurnEnded _ -> finish();
      default -> {}
    }
  }

  private void add(Event event, Update update) {
    switch (update) {
      // A v2 agent echoes the prompt.
      case Update.Message message
          when message.voice() != Update.Voice.USER && !message.content().isEmpty() ->
          append(
              event,
              message.voice().name().toLowerCase(Locale.ROOT),
              message.messageId(),
              Content.plainText(message.content()),
              message.whole());
      case Update.ToolCall(String toolCallId, JsonNode fields)
          when fields.path("title").isString() ->
          append(event, "tool", toolCallId, Json.text(fields, "title", ""), true);
      default -> {}
    }
  }

  private void append(
      Event event, String newVoice, @Nullable String newId, String more, boolean whole) {
    if (!newVoice.equals(voice) || !Objects.equals(newId, id)) {
      finish();
    }
    first = requireNonNullElse(first, event);
    voice = newVoice;
    id = newId;
    if (whole) {
      text.setLength(0);
    }
    text.append(more);
    if (text.length() >= MAX_CHARS) {
      finish();
    }
  }

  private void finish() {
    finished.addAll(unfinished());
    text.setLength(0);
    first = null;
  }

  /**
   * Returns the message that may yet go on, as far as it has come. A huge one is in parts, cut at
   * spaces.
   */
  List<SearchIndex.Passage> unfinished() {
    List<SearchIndex.Passage> parts = new ArrayList<>();
    for (int start = 0, end; first != null && start < text.length(); start = end) {
      int space = start + MAX_CHARS >= text.length() ? -1 : text.indexOf(" ", start + MAX_CHARS);
      end = Math.min(space < 0 ? text.length() : space, start + 2 * MAX_CHARS);
      parts.add(
          new SearchIndex.Passage(first.seq(), first.at(), voice, text.substring(start, end)));
    }
    return parts;
  }

  /** Returns the first event of that message, if there is one. */
  OptionalLong unfinishedFrom() {
    return first == null ? OptionalLong.empty() : OptionalLong.of(first.seq());
  }

  List<SearchIndex.Passage> finished() {
    return finished;
  }
}
