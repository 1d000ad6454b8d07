package dev.stayline.core.session.state;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.stayline.ground.acp.AgentSetting;
import dev.stayline.ground.acp.Dialect;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.snapshot.SessionWork;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.Rewound;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Bounds;
import dev.stayline.protocol.operation.GitOperations.Omission;
import dev.stayline.protocol.operation.LastTurn;
import dev.stayline.protocol.operation.Pause;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.TaskCheck;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Everything that a session remembers. It is stored as JSON with each commit that changes it, so
 * these names are a stored format. Large things stay in the journal, and are known here by their
 * sequence numbers.
 */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
public final class SessionCheckpoint {
  private static final Pause AWAITING_ROOM =
      new Pause(
          Pause.PauseReason.CAPACITY,
          null,
          "It waits its turn, since as many agents are at work as running_agents allows.");

  /** Only a handover changes it. MCP servers may hold secrets, so they appear in no event. */
  public record Origin(String agent, String cwd, List<JsonNode> mcpServers, String createdAt) {}

  /**
   * A question from the agent.
   *
   * @param callId the agent's own id for it, or its hook's
   */
  public record Request(
      String requestId,
      long seq,
      JsonNode callId,
      RequestOpened.Kind kind,
      List<RequestOpened.Answer> options,
      boolean fromHook,
      @Nullable Long openedMillis,
      @Nullable String subject) {}

  /** The prompt of the event {@code seq}, with its author and the hash of its content. */
  public record KeptPrompt(
      long seq, String by, String hash, @Nullable String check, @Nullable Bounds bounds) {}

  /**
   * The session whose agent started this one.
   *
   * @param names the agents and profiles whose grants that session has
   * @param guards the paths in its writable folders that were closed to it
   */
  public record Parent(String sessionId, List<String> names, List<String> guards) {}

  /**
   * One of an agent's own sessions, with the first and the last of a run of turns that it was
   * given.
   */
  public record Context(String agent, String agentSessionId, long firstTurnSeq, long lastTurnSeq) {}

  /**
   * Where an agent is to fork one of its sessions, and how to tell that it has.
   *
   * @param turnSeq the last turn that the fork is to know
   * @param lastWords the end of that turn's reply, if it is the last turn of that session
   */
  public record ForkPoint(
      String agentSessionId,
      long turnSeq,
      @Nullable String messageId,
      @Nullable String lastWords) {}

  /** A check's process. */
  public record CheckRun(String processId, Script script) {}

  /** An agent that is to take over once the turn under way has ended. */
  public record Successor(String agent, String by) {}

  /** A rewind whose files have yet to be changed, from one git tree to another. */
  public record DueFiles(String before, String after) {}

  /** How far a worktree's setup is from done. See {@code Setup}. */
  public enum SetupState {
    DUE,
    /** Its question was cancelled, so it is tried again only for a prompt. */
    PUT_OFF
  }

  /** A turn whose changes have not been recorded yet. The times are of the wall clock. */
  public record EndedTurn(
      String submissionId, String before, @Nullable Long beganMillis, @Nullable Long endedMillis) {}

  public Origin origin;
  public @Nullable String title;
  public boolean titledByUser;
  public boolean prompted;
  public boolean closed;
  public boolean interrupted;
  public boolean unread;

  /** Set if this is a raw process, which has no handshake, turns or requests here. */
  public @Nullable RawCheckpoint raw;

  /**
   * Whether the agent has refused a turn for want of a login, which each new process then gets
   * first.
   */
  public boolean needsLogin;

  /** The version of ACP to offer. */
  public int acpVersion = Handshake.NEWEST;

  public @Nullable Handshake handshake;
  public @Nullable String agentSessionId;

  /** Whether the agent's session has been told anything that a new one would lack. */
  public boolean hasContext;

  /** Why the context has been given up, until a new one has been opened and that announced. */
  public @Nullable String contextLoss;

  /** Failures in a row that the restored context may be to blame for. See {@code Repairs}. */
  public int contextFailures;

  /** The context that was given up for those, until the new one has shown that it works. */
  public @Nullable String formerSessionId;

  /** Whether a new context has failed in the same way, so that the old one is not to blame. */
  public boolean contextCleared;

  /** Whether the context has had only slash commands, and so not yet the profile's instructions. */
  public boolean owesInstructions;

  /** The latest contexts, oldest first. See {@code Contexts}, as for the next four. */
  public List<Context> contexts = new ArrayList<>();

  public @Nullable ForkPoint forkPoint;
  public boolean owesBriefing;
  public boolean returnsToContext;

  /** What the agent is told ahead of its next prompt. */
  public List<String> news = new ArrayList<>();

  /** Every rewind of the conversation, also those that have been undone. */
  public List<Rewound> rewinds = new ArrayList<>();

  /** Whether files have ever gone back while the conversation stayed. */
  public boolean filesRewoundAlone;

  /** The event of the last rewind of any kind. */
  public long lastRewindSeq;

  public @Nullable DueFiles dueFiles;
  public @Nullable Successor successor;
  public @Nullable String forkedFrom;

  /** The command that was given for the agent's own program, until its turns have been read. */
  public @Nullable String handedBack;

  /** Whether its first turns have yet to be read from the agent. */
  public boolean importing;

  /** Whether a process is to be started even without a prompt. */
  public boolean wakes;

  /** What was chosen for each agent that has handed the session over. */
  public Map<String, Map<String, JsonNode>> chosenBefore = new LinkedHashMap<>();

  public List<KeptPrompt> awaitingLogin = new ArrayList<>();

  public @Nullable LastTurn lastTurn;

  /** Why deny and ask rules do not hold, and the last such reason that a notice has given. */
  public @Nullable String rulesGap;

  public @Nullable String announcedGap;

  public @Nullable AgentProcess process;
  public @Nullable OpenTurn turn;
  public List<SessionDetail.QueuedPrompt> queue = new ArrayList<>();

  /** The ids of queued prompts that were to be sent at once. */
  public List<String> urgent = new ArrayList<>();

  public List<Request> requests = new ArrayList<>();

  public List<AgentSetting> settings = List.of();

  /** The settings that a user chose, which each new process is given again. */
  public Map<String, JsonNode> chosen = new LinkedHashMap<>();

  public SessionDetail.@Nullable Usage usage;
  public SessionDetail.@Nullable Spending spending;
  public long lastModelCallId;

  /**
   * From the profile: what each new context is told first, and the model to choose once the agent
   * has listed its own.
   */
  public @Nullable String instructions;

  /** The agent's name as it was pinned when the session was created. */
  public @Nullable String pinnedAgent;

  public @Nullable String wantedModel;

  /** The session's own approval rules. */
  public List<Rule> rules = List.of();

  /** The session's own grants. */
  public List<Grant> grants = List.of();

  /** What confines its process, or confined the last, and what that leaves open. */
  public @Nullable SandboxKind sandbox;

  public List<String> sandboxGaps = List.of();
  public @Nullable Parent parent;

  /** No prompt is delivered while there is one. */
  public @Nullable SetupState setup;

  public boolean archived;

  /** Every {@code by} so far. */
  public SortedSet<String> authors = new TreeSet<>();

  /** The pinned folder. */
  public @Nullable PinnedFolder place;

  /** What the turns have changed. It is null until the folder has been surveyed. */
  public @Nullable SessionWork work;

  /** What may have changed besides, and is missing from that. */
  public List<Omission> omitted = List.of();

  /** The turns that were submitted before this event have no record of their changes. */
  public long recordedFromSeq;

  /** The folder as a git tree, when it was last surveyed. */
  public @Nullable String lastTree;

  /** Home format 1 has this in place of {@link #work}. It is read, and never written. */
  @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
  private @Nullable String firstTree;

  /** The last {@code turn.files} event's data. */
  public EventData.@Nullable TurnFiles lastFiles;

  public @Nullable EndedTurn unsurveyed;

  /** The session's own check and bounds, and those of prompts that wait, by their ids. */
  public @Nullable Allowance allowance;

  public Map<String, Allowance> allowancesOfQueued = new LinkedHashMap<>();

  public Task task = new Task(null, null);

  /** No prompt's turn begins while there is one. See {@code Pauses}. */
  public @Nullable Pause pause;

  /** What the agent is told when the pause ends. */
  public @Nullable String followUp;

  /** Whether its next process waits for its place among the running agents. */
  public boolean awaitsRoom;

  /** See {@code Checks}. */
  public @Nullable TaskCheck check;

  public @Nullable CheckRun checkRun;
  public @Nullable String checkOutput;

  public Meter meter = new Meter();
  public @Nullable String repository;
  public @Nullable String branch;
  public boolean pinned;
  public @Nullable Long readSeq;
  public long endSeq;

  /** Whether its title is a greeting or a command, and so gives way to the next prompt's. */
  public boolean weakTitle;

  public @Nullable String lastTurnId;

  public long planSeq;
  public long commandsSeq;

  @JsonCreator
  public SessionCheckpoint(@JsonProperty("origin") Origin origin) {
    this.origin = origin;
  }

  public static SessionCheckpoint read(StoredSession stored) {
    try {
      SessionCheckpoint checkpoint =
          Json.MAPPER.readValue(stored.checkpoint().json(), SessionCheckpoint.class);
      if (checkpoint.firstTree != null) {
        checkpoint.work =
            new SessionWork(
                checkpoint.firstTree,
                requireNonNullElse(checkpoint.lastTree, checkpoint.firstTree),
                null);
      }
      return checkpoint;
    } catch (JacksonException e) {
      throw new StoreException(
          "the state of session %s is damaged".formatted(stored.row().summary().sessionId()), e);
    }
  }

  public SessionState state() {
    if (closed) {
      return SessionState.CLOSED;
    }
    if (raw != null) {
      return raw.state();
    }
    if (!requests.isEmpty()) {
      return SessionState.REQUIRES_ACTION;
    }
    if (turn != null) {
      // With no process it must count as starting, by which the next gateway finds it.
      return turn.delivered || (turn.awaitsSurvey && process != null)
          ? SessionState.RUNNING
          : SessionState.STARTING;
    }
    if (isChecking()) {
      return SessionState.RUNNING;
    }
    if (process == null && (dueFiles != null || wakes || successor != null)) {
      return SessionState.STARTING;
    }
    if (process == null) {
      return interrupted ? SessionState.INTERRUPTED : SessionState.ASLEEP;
    }
    return process.phase == AgentProcess.Phase.READY ? SessionState.IDLE : SessionState.STARTING;
  }

  /** Says whether the agent may have turns that the journal lacks. */
  public boolean isBehindAgent() {
    return importing || handedBack != null;
  }

  public boolean isChecking() {
    return check != null && check.state() == TaskCheck.CheckState.RUNNING;
  }

  /** Says whether it must stay in memory, though it may have no process. */
  public boolean goesOnByItself() {
    return awaitsRoom || isChecking() || (pause != null && pause.endsByItself());
  }

  /** Returns the terms that hold now: the task's, and then the session's. */
  public List<Allowance> allowances() {
    return Stream.concat(Stream.ofNullable(task.allowance), Stream.ofNullable(allowance)).toList();
  }

  public boolean runsScript() {
    return process != null && process.script != null;
  }

  public boolean worksInBackground() {
    return process != null && (process.background || process.hasJobs);
  }

  SessionSummary.Progress progress() {
    return new SessionSummary.Progress(
        lastTurn,
        (turn == null && worksInBackground()) ? true : null,
        turn == null ? null : turn.silentSince,
        rulesGap,
        sandbox,
        parent == null ? null : parent.sessionId(),
        archived ? true : null,
        repository,
        branch,
        !requests.isEmpty() ? requests.getFirst().subject() : turn == null ? null : turn.activity,
        pinned ? true : null,
        awaitsRoom && (pause == null || turn != null) ? AWAITING_ROOM : pause,
        check);
  }

  public String agent() {
    return requireNonNullElse(pinnedAgent, origin.agent());
  }

  public boolean canRestore() {
    return handshake != null && handshake.canRestore();
  }

  public Dialect dialect() {
    return requireNonNull(handshake).dialect().orElseThrow();
  }

  public List<Setting> plainSettings() {
    return settings.stream().map(AgentSetting::setting).toList();
  }
}
