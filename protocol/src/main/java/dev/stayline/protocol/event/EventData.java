package dev.stayline.protocol.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.Omission;
import dev.stayline.protocol.operation.Pause;
import dev.stayline.protocol.proof.SignedHead;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The content of an event. {@link EventTypes} gives each its name. */
public sealed interface EventData {
  /** The {@code by} of what the gateway does in a person's absence. */
  String BY_GATEWAY = "stayline";

  record SessionCreated(String agent, String cwd, @Nullable String title) implements EventData {}

  record SessionRenamed(String title) implements EventData {}

  /** The session's own approval rules have been replaced. */
  record PolicyChanged(List<Rule> rules) implements EventData {}

  /** The gateway vouches for all events before this one. It follows each {@link TurnEnded}. */
  record SessionSigned(SignedHead chain) implements EventData {}

  record StateChanged(SessionState state) implements EventData {}

  record SettingsChanged(List<Setting> settings) implements EventData {}

  /** The agent was started afresh. Its next prompt comes with a briefing. */
  record ContextLost(String message) implements EventData {}

  /**
   * The gateway tells the user of something that it has done, or cannot do.
   *
   * @param grant what would open the wall that the agent has met, for an owner to give
   */
  record SessionNotice(String message, @Nullable Grant grant) implements EventData {
    public SessionNotice(String message) {
      this(message, null);
    }
  }

  /**
   * The store has gone back to an earlier state. This event's number jumps beyond all that the lost
   * events can have had.
   *
   * @param after the number of the event before this one
   */
  record EventsLost(long after, String message) implements EventData {}

  /**
   * The work does not go on for now.
   *
   * @param again whether the same task has met the same trouble before
   */
  record SessionPaused(
      Pause.PauseReason reason, @Nullable String until, boolean again, String message)
      implements EventData, Milestone {}

  /** A prompt waits for its turn. One that need not wait appears as {@link TurnStarted} alone. */
  record PromptQueued(List<JsonNode> content) implements EventData {}

  /** A waiting prompt has new content, a new place in the queue (1 is next), or both. */
  record PromptEdited(@Nullable List<JsonNode> content, @Nullable Integer position)
      implements EventData {}

  record PromptRemoved(String reason) implements EventData {}

  /** The content is the user's message. It is empty when the agent began work by itself. */
  record TurnStarted(List<JsonNode> content) implements EventData {}

  record TurnCancelling() implements EventData {}

  /** The agent has been given a further prompt, with this id, in the middle of its turn. */
  record TurnSteered(String submissionId, List<JsonNode> content) implements EventData {}

  /** The agent has not taken that prompt after all, and so it is queued. */
  record SteerRefused(String submissionId) implements EventData {}

  /** The folder as a turn found it: a git tree, and the commit that was checked out. */
  record TurnFiles(String tree, @Nullable String commit) implements EventData {}

  /**
   * A whole turn that took place elsewhere, in short form.
   *
   * @param imported whether that was in the agent's own program, and not in a session that this one
   *     is a fork of
   * @param messageId the agent's own id for the message that ended it
   */
  record TurnCopied(
      boolean imported, String prompt, List<TranscriptEntry> entries, @Nullable String messageId)
      implements EventData {}

  /**
   * The session has gone back to how it was before the event {@code from}.
   *
   * @param conversation whether the events since are out of the conversation
   * @param before the folder as a git tree, as is {@code after}, if the files have gone back
   */
  record SessionRewound(
      long from,
      boolean conversation,
      @Nullable String before,
      @Nullable String after,
      String message)
      implements EventData, Milestone {}

  /** The turns so far are copies of that session's. */
  record SessionForked(String sessionId, String message) implements EventData, Milestone {}

  record HandedOver(String from, String to, String message) implements EventData, Milestone {}

  /** The conversation goes on in the agent's own program, which this command starts. */
  record HandedBack(String command, String message) implements EventData, Milestone {}

  /**
   * The agent has come to know the conversation so far.
   *
   * @param way {@code resume} or {@code fork} for its own record of that, or {@code briefing}
   */
  record ContextGiven(String way, @Nullable String briefing, String message)
      implements EventData, Milestone {}

  /**
   * What changed in the folder during a turn that has ended. There is none if nothing did.
   *
   * @param before a git tree, as is {@code after}; {@code session.diff} compares them
   * @param files without their patches; {@code more} says that some are left out
   * @param error why the changes could not be recorded
   * @param omitted the places that may have changed too, and are not among the files
   */
  record TurnChanges(
      String submissionId,
      @Nullable String before,
      @Nullable String after,
      List<FileDiff> files,
      boolean more,
      @Nullable Failure error,
      @Nullable List<Omission> omitted)
      implements EventData {}

  /**
   * The gateway runs a repository's own command, which is named {@code setup} or {@code cleanup},
   * or a task's {@code check}.
   */
  record ScriptStarted(String name, String command) implements EventData {}

  /** Whole lines of that command's standard output and standard error. */
  record ScriptOutput(String text) implements EventData {}

  /** It has no {@code exitCode} if it was stopped or killed. */
  record ScriptEnded(String name, @Nullable Integer exitCode) implements EventData {
    public boolean succeeded() {
      return exitCode != null && exitCode == 0;
    }
  }

  /**
   * A person has merged, pushed or otherwise moved the session's work on, as this sentence says.
   */
  record GitAction(String message) implements EventData {}

  /** The session has left the list or, if not {@code archived}, has come back. */
  record SessionArchived(boolean archived) implements EventData {}

  /** The workspace is now the folder that is at this path. */
  record WorkspaceReopened(String root) implements EventData {}

  /**
   * The last event of a turn.
   *
   * @param stopReason the agent's, or {@code error}, {@code cancelled} or {@code interrupted}
   * @param result all that the agent said in ending the turn, such as its usage
   */
  record TurnEnded(String stopReason, @Nullable JsonNode result, @Nullable Failure error)
      implements EventData {
    public static final String END_TURN = "end_turn";
    public static final String CANCELLED = "cancelled";
    public static final String INTERRUPTED = "interrupted";
    public static final String ERROR = "error";
  }

  /**
   * The agent asks something and waits.
   *
   * @param options the possible answers to a permission request; empty for an elicitation
   * @param params the agent's request, unchanged
   * @param about the command or the files that a permission is for, as far as the agent has said
   * @param automatic true if a rule answers it in the next event, so that nobody need be asked
   */
  record RequestOpened(
      String requestId,
      Kind kind,
      String title,
      List<Answer> options,
      JsonNode params,
      @Nullable String about,
      @Nullable Boolean automatic)
      implements EventData {
    public static final String RETRY_SETUP = "stayline-retry-setup";
    public static final String SKIP_SETUP = "stayline-skip-setup";

    /**
     * Returns the title with the command or the files, for agents whose titles only say "Run
     * command?".
     */
    public String subject() {
      return about == null || title.contains(about) ? title : title + " — " + about;
    }

    public RequestOpened with(@Nullable String newAbout, @Nullable Boolean newAutomatic) {
      return new RequestOpened(requestId, kind, title, options, params, newAbout, newAutomatic);
    }

    /** Says whether it is the gateway's own question about a setup command that has failed. */
    public boolean concernsSetup() {
      return options.stream().anyMatch(option -> option.optionId().equals(RETRY_SETUP));
    }

    public boolean needsAnswer() {
      return !Boolean.TRUE.equals(automatic);
    }

    /** What sort of answer a request needs. */
    public enum Kind {
      @JsonProperty("permission")
      PERMISSION,
      @JsonProperty("elicitation")
      ELICITATION
    }

    /** Agents name their options freely, so choose by kind, such as {@code allow_once}. */
    public record Answer(String optionId, String name, String kind) {}
  }

  /**
   * A request is open no more.
   *
   * @param outcome {@code answered}, {@code cancelled}, {@code withdrawn} or {@code interrupted}
   * @param option the chosen answer to a permission request
   * @param result what the agent was told
   * @param rule the rule that decided, if no person did
   * @param message what the person who refused wants the agent to be told
   */
  record RequestResolved(
      String requestId,
      String outcome,
      RequestOpened.@Nullable Answer option,
      @Nullable JsonNode result,
      Rule.@Nullable PlacedRule rule,
      @Nullable String message)
      implements EventData {
    /** The {@code by} of a decision by a rule. */
    public static final String BY_POLICY = "policy";

    public RequestResolved(
        String requestId,
        String outcome,
        RequestOpened.@Nullable Answer option,
        @Nullable JsonNode result) {
      this(requestId, outcome, option, result, null, null);
    }

    public boolean concernsSetup() {
      return option != null
          && List.of(RequestOpened.RETRY_SETUP, RequestOpened.SKIP_SETUP)
              .contains(option.optionId());
    }

    /**
     * Returns the answer in a word or two. An option's kind is ACP's, while its name is the agent's
     * to choose.
     */
    public String verdict() {
      if (option != null && concernsSetup()) {
        return option.optionId().equals(RequestOpened.RETRY_SETUP) ? "tried again" : "skipped";
      }
      if (option != null) {
        return switch (option.kind()) {
          case "allow_once" -> "allowed";
          case "allow_always" -> "allowed always";
          case "reject_once" -> "denied";
          case "reject_always" -> "denied always";
          default -> "answered";
        };
      }
      return switch (result == null ? "" : Json.text(result, "action", "cancel")) {
        case "accept" -> "accepted";
        case "decline" -> "declined";
        case "cancel" -> "cancelled";
        default -> outcome;
      };
    }
  }

  /** The agent sent a request that is no question for the user, and was told that it is unknown. */
  record RequestRefused(String method, @Nullable JsonNode params) implements EventData {}

  /** A process has finished its handshake and holds the session. */
  record AgentReady(
      int protocolVersion, @Nullable String name, @Nullable String version, boolean restored)
      implements EventData {}

  /** An ACP session update, as the bytes that the agent sent. {@link Update} reads it. */
  record AgentUpdate(RawJson update) implements EventData {}

  /** Any other notification, including an update that names a child session. */
  record AgentNotification(String method, @Nullable JsonNode params) implements EventData {}

  /**
   * A call through the model bridge is over.
   *
   * @param status the provider's HTTP status, or 0 if it gave none
   * @param estimated whether the provider did not say how many tokens it took
   * @param cut true if the reply broke off, though nobody had cancelled it
   */
  record ModelUsed(
      String provider,
      int status,
      long inputTokens,
      long outputTokens,
      boolean estimated,
      long replyBytes,
      @Nullable Boolean cut)
      implements EventData {}

  /** A device has sent the agent an extension method. */
  record AgentCalled(String method) implements EventData {}

  /** Output that was no protocol message, or a note on a line that had to be skipped. */
  record AgentDiagnostic(String text) implements EventData {}

  /**
   * A process has ended.
   *
   * @param reason why the gateway ended it, or {@code died}
   * @param stderr the end of its standard error
   */
  record AgentExited(
      String reason, @Nullable Integer exitCode, String stderr, @Nullable Failure error)
      implements EventData {}

  /** A raw process has been started, for the connection's part named {@code owner}, if any. */
  record ProcessLaunched(@Nullable String owner) implements EventData {}

  /** A line to a raw process that names one of the agent's sessions. Others are not journalled. */
  record ProcessInput(String line, String agentSessionId) implements EventData {}

  /** A line from a raw process. These events are its raw stream. */
  record ProcessOutput(String line, @Nullable String agentSessionId) implements EventData {}

  /** The line that answered a {@code process.call}, kept in case its caller had gone. */
  record ProcessReply(String line, @Nullable String agentSessionId) implements EventData {}

  /** Some standard error, after {@code skippedBytes} that came too fast to keep. */
  record ProcessStderr(String text, long skippedBytes) implements EventData {}

  /** An event from a newer gateway. */
  record UnknownEvent(String type) implements EventData {}
}
