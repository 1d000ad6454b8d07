package dev.stayline.protocol.conversation;

import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import tools.jackson.databind.JsonNode;

/**
 * An agent that another has started.
 *
 * @param depth 1 for one that the session's own agent started
 * @param task what it was last told to do
 * @param status {@code working}, {@code done}, {@code failed} or {@code cancelled}
 * @param error why it failed, or an empty text
 */
public record Subagent(
    String sessionId, int depth, String title, String task, String status, String error) {
  public static final String WORKING = "working";
  private static final int TASK_LENGTH = 2000;

  static Subagent unannounced(String sessionId, int depth) {
    return new Subagent(sessionId, depth, "Subagent", "", WORKING, "");
  }

  Subagent titled(String newTitle) {
    return new Subagent(sessionId, depth, Excerpt.of(newTitle, 200), task, status, error);
  }

  Subagent told(String newTask) {
    return new Subagent(sessionId, depth, title, Excerpt.of(newTask, TASK_LENGTH), status, error);
  }

  Subagent in(JsonNode state) {
    String now =
        switch (Json.text(state, "state", "")) {
          case "running", "requires_action" -> WORKING;
          case "idle" ->
              switch (Json.text(state, "stopReason", "")) {
                case "" -> status.equals(WORKING) ? "done" : status;
                case TurnEnded.END_TURN -> "done";
                case TurnEnded.CANCELLED -> "cancelled";
                default -> "failed";
              };
          default -> status;
        };
    String why = now.equals("failed") ? Json.text(state.path("error"), "message", error) : "";
    return new Subagent(sessionId, depth, title, task, now, Excerpt.of(why, TASK_LENGTH));
  }
}
