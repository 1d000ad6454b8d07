package dev.stayline.protocol.conversation;

import dev.stayline.protocol.Failure;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.TaskCheck;
import org.jspecify.annotations.Nullable;

/** What the end of a turn means to a person, in the same words everywhere. */
public final class Endings {
  private static final int SHORTEST_REASON = 10;

  private Endings() {}

  /** A turn has failed unless the agent finished it, or somebody cancelled it. */
  public static boolean isFailure(String stopReason) {
    return !stopReason.equals(TurnEnded.END_TURN) && !stopReason.equals(TurnEnded.CANCELLED);
  }

  /** Returns why a turn failed. */
  public static String reason(String stopReason, @Nullable Failure error) {
    if (error != null) {
      return error.message();
    }
    return switch (stopReason) {
      case "refusal" -> "the model refused to go on";
      case "max_tokens" -> "it reached its limit of tokens";
      case "max_turn_requests" -> "it reached its limit of model calls";
      case TurnEnded.INTERRUPTED -> "it was interrupted";
      case TurnEnded.ERROR -> "the agent gave no reason";
      default -> "the agent stopped, giving the reason '%s'".formatted(stopReason);
    };
  }

  /** Says whether an agent's last message is only the error with which its turn then failed. */
  public static boolean restates(String message, TurnEnded end) {
    Failure error = end.error();
    String said = message.strip();
    if (error == null || said.length() < SHORTEST_REASON) {
      return false;
    }
    return error.message().contains(said)
        || (error.agentError() != null
            && Json.text(error.agentError(), "message", "").contains(said));
  }

  public static String titleOfScript(String name) {
    return name.equals(TaskCheck.SCRIPT) ? "The check" : "The worktree's " + name;
  }
}
