package dev.stayline.protocol.operation;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Content;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Operations that drive a conversation. */
@OperationGroup.Listed(as = "turns", critical = true)
public final class TurnOperations implements OperationGroup {
  public static final Operation<SendPrompt, PromptStored> PROMPT =
      new Operation<>(
              "session.prompt",
              Role.DRIVER,
              SendPrompt.class,
              PromptStored.class,
              "Sends `text` or ACP `content`, and returns once it is stored. It waits in the queue if a turn is under way or, with `steer`, is sent now: into that turn if the agent can take it, and else after interrupting it. `check` and `bounds` hold for this task, as those of `session.terms` do for all. Repeating a `submissionId` runs nothing.")
          .asTool(
              ToolOffer.changing(Toolset.CORE)
                  .saying(
                      "Sends the agent a message as `text` (or as ACP blocks in `content`), and returns at once. Pass the `submissionId` to session_wait for the reply. If a turn is under way, the prompt waits in the queue.")
                  .naming("submissionId")
                  .without("check", "bounds")
                  .settingAgentsToWork())
          .openToAgents();

  public static final Operation<CancelTurn, CancelOutcome> CANCEL =
      new Operation<>(
              "session.cancel",
              Role.DRIVER,
              CancelTurn.class,
              CancelOutcome.class,
              "Cancels the turn, the start, the check or the pause under way. With `submissionId`, cancels that prompt alone, running or queued.")
          .asTool(ToolOffer.changing(Toolset.CORE))
          .openToAgents();

  public static final Operation<Respond, None> RESPOND =
      new Operation<>(
              "session.respond",
              Role.DRIVER,
              Respond.class,
              None.class,
              "Answers an open request with an `optionId`, or with a whole ACP `result`. A refusal may have a `message`, which the agent is told before it goes on; a `message` alone refuses. The first answer wins.")
          .asTool(
              ToolOffer.changing(Toolset.APPROVALS)
                  .saying(
                      "Answers a question that session_wait has returned. A permission takes one of its options as `optionId`. A form takes a `result` such as {\"action\":\"accept\",\"content\":{...}} or {\"action\":\"decline\"}. The first answer wins.")
                  .settingAgentsToWork());

  public static final Operation<EditQueued, None> EDIT_QUEUED =
      new Operation<>(
          "queue.edit",
          Role.DRIVER,
          EditQueued.class,
          None.class,
          "Changes a queued prompt's content, or its `position` (1 is next).");

  public static final Operation<RemoveQueued, None> REMOVE_QUEUED =
      new Operation<>(
          "queue.remove",
          Role.DRIVER,
          RemoveQueued.class,
          None.class,
          "Takes a prompt out of the queue.");

  private static final int MAX_MESSAGE = 10_000;

  private TurnOperations() {}

  public record SendPrompt(
      String sessionId,
      @Nullable String text,
      @Nullable List<JsonNode> content,
      @Nullable String submissionId,
      @Nullable Boolean steer,
      @Nullable String check,
      @Nullable Bounds bounds)
      implements AboutSession {
    /** After a failed turn, a prompt whose id starts so gets that task's check and bounds. */
    public static final String RETRY_PREFIX = "retry-";

    public SendPrompt(
        String sessionId,
        @Nullable String text,
        @Nullable List<JsonNode> content,
        @Nullable String submissionId,
        @Nullable Boolean steer) {
      this(sessionId, text, content, submissionId, steer, null, null);
    }

    public SendPrompt(
        String sessionId,
        @Nullable String text,
        @Nullable List<JsonNode> content,
        @Nullable String submissionId) {
      this(sessionId, text, content, submissionId, null);
    }

    public SendPrompt {
      Ids.check("submissionId", submissionId);
      check = Bounds.checkedCommand(check);
      if (Boolean.TRUE.equals(steer) && (check != null || bounds != null)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'check' and 'bounds' are for a task of its own, and do not go with 'steer'");
      }
      if (blocksOf(text, content) == null) {
        throw ErrorCode.INVALID_PARAMS.because("A prompt needs 'text' or 'content'");
      }
    }

    public List<JsonNode> blocks() {
      return requireNonNull(blocksOf(text, content));
    }

    /** Returns it with a submission id, and so safe to repeat. */
    public SendPrompt identified() {
      return submissionId != null
          ? this
          : new SendPrompt(sessionId, text, content, Ids.next(), steer, check, bounds);
    }
  }

  /** The event {@code seq} holds the prompt. */
  public record PromptStored(String submissionId, long seq) {}

  public record CancelTurn(String sessionId, @Nullable String submissionId)
      implements AboutSession {}

  /** Says whether there was anything to cancel. */
  public record CancelOutcome(boolean cancelled) {}

  public record Respond(
      String sessionId,
      String requestId,
      @Nullable String optionId,
      @Nullable JsonNode result,
      @Nullable String message)
      implements AboutSession {
    public Respond(
        String sessionId, String requestId, @Nullable String optionId, @Nullable JsonNode result) {
      this(sessionId, requestId, optionId, result, null);
    }

    public Respond {
      message = message == null || message.isBlank() ? null : message;
      if (message != null && message.length() > MAX_MESSAGE) {
        throw ErrorCode.TOO_LARGE.because("'message' may have up to %,d characters", MAX_MESSAGE);
      }
      // Jackson gives an absent tree as the null node.
      result = result == null || result.isNull() ? null : result;
      if (optionId != null ? result != null : result == null && message == null) {
        throw ErrorCode.INVALID_PARAMS.because("Give either 'optionId' or 'result'");
      }
    }
  }

  public record EditQueued(
      String sessionId,
      String submissionId,
      @Nullable String text,
      @Nullable List<JsonNode> content,
      @Nullable Integer position)
      implements AboutSession {
    public EditQueued {
      if (blocksOf(text, content) == null && position == null) {
        throw ErrorCode.INVALID_PARAMS.because("Give 'text', 'content' or 'position'");
      }
    }

    public @Nullable List<JsonNode> blocks() {
      return blocksOf(text, content);
    }
  }

  public record RemoveQueued(String sessionId, String submissionId) implements AboutSession {}

  /** Checks a prompt that is given in either form, or returns null if it is in neither. */
  public static @Nullable List<JsonNode> blocksOf(
      @Nullable String text, @Nullable List<JsonNode> content) {
    if (text != null && content != null) {
      throw ErrorCode.INVALID_PARAMS.because("Give 'text' or 'content', not both");
    }
    if (text != null ? text.isBlank() : content != null && content.isEmpty()) {
      throw ErrorCode.INVALID_PARAMS.because("The prompt is empty");
    }
    Binder.checkCount("content", content == null ? 0 : content.size());
    if (content != null && !content.stream().allMatch(block -> block.path("type").isString())) {
      throw ErrorCode.INVALID_PARAMS.because(
          "Each block of 'content' must be an object with a 'type'");
    }
    return text != null ? List.of(Content.text(text)) : content;
  }
}
