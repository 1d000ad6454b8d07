package dev.stayline.core.session.state;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import dev.stayline.protocol.event.SessionState;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What is remembered of a raw process's conversation, as part of {@link SessionCheckpoint}. */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
public final class RawCheckpoint {
  /** Who is owed a reply. */
  public enum Asker {
    /** A client that wrote a line, and finds the reply in the raw stream. */
    WRITER,
    /** A client that waits in {@code process.call}. */
    CALLER,
    GATEWAY
  }

  /** A request that has no reply yet. An {@code inputEnd} of 0 means that it was not sent. */
  public record Unanswered(
      JsonNode id, String method, @Nullable String sessionId, Asker asker, long inputEnd) {}

  /** The device that may write. Which of its connections may is not stored. */
  public String deviceId = "";

  /** The agent's result of {@code initialize}, which answers every later one. */
  public @Nullable JsonNode initialized;

  /** Keyed by the JSON of their ids. */
  public Map<String, Unanswered> unanswered = new LinkedHashMap<>();

  /** The agent's open questions, from the JSON of their ids to their sessions. */
  public Map<String, String> questions = new LinkedHashMap<>();

  /** The agent's sessions, and whether a v2 agent has said that each is at work. */
  public Map<String, Boolean> sessions = new LinkedHashMap<>();

  public long stderrOffset;

  public SessionState stateOf(String sessionId) {
    if (questions.containsValue(sessionId)) {
      return SessionState.REQUIRES_ACTION;
    }
    boolean prompted =
        unanswered.values().stream()
            .anyMatch(call ->
                call.method().equals("session/prompt") && sessionId.equals(call.sessionId()));
    return prompted || sessions.getOrDefault(sessionId, false)
        ? SessionState.RUNNING
        : SessionState.IDLE;
  }

  /** Returns the state of whichever session most needs attention. */
  SessionState state() {
    if (!questions.isEmpty()) {
      return SessionState.REQUIRES_ACTION;
    }
    return sessions.containsValue(true)
            || unanswered.values().stream().anyMatch(call -> call.method().equals("session/prompt"))
        ? SessionState.RUNNING
        : SessionState.IDLE;
  }
}
