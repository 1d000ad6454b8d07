package dev.stayline.protocol.conversation;

import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.Update;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** What one event does to a {@link Conversation}. */
public sealed interface Change {
  /**
   * A message has more text or, if {@code whole}, this text in place of all that it had.
   *
   * @param message the number of the message's first event, which is its identity
   * @param repeated how much of the text only repeats the message so far
   */
  record Said(long message, Update.Voice voice, String text, boolean whole, int repeated)
      implements Change {
    /** Returns the text for a reader that cannot take back what it has shown. */
    public String news() {
      return text.substring(repeated);
    }

    public void applyTo(StringBuilder soFar) {
      soFar.replace(whole ? 0 : soFar.length(), soFar.length(), text);
    }
  }

  /** A tool call has changed by an update, which may be the {@code first} to tell of it. */
  record Called(ToolCall call, JsonNode update, boolean first) implements Change {}

  /** A terminal has changed that belongs to no known tool call. */
  record Printed(Terminal terminal) implements Change {}

  /** A subagent has begun, has been given a task, or has another title or status. */
  record Delegated(Subagent subagent) implements Change {}

  /** The agent asks something. The call is empty unless the request is about one. */
  record Asked(RequestOpened request, ToolCall call) implements Change {}

  /**
   * The whole plan. Each entry has {@code content} and, unless the plan is prose, {@code status}.
   */
  record Planned(List<JsonNode> entries) implements Change {}

  /** A change to a subagent's own conversation. */
  record OfSubagent(String sessionId, Change change) implements Change {}

  /** An update that changes none of these. */
  record Other(String kind, JsonNode fields) implements Change {}

  /** Any other event, such as the start or the end of a turn. */
  record Happened(EventData data) implements Change {}
}
