package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.ground.acp.AgentSetting;
import dev.stayline.ground.acp.Dialect;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.SessionWork;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.ModelUsed;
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
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
final class SessionCheckpoint {
  /** Only a handover changes it. MCP servers may hold secrets, so they appear in no event. */
  record Origin(String agent, String cwd, List<JsonNode> mcpServers, String createdAt) {}

  /**
   * A question from the agent.
   *
   * @param callId the agent's own id for it, or its hook's
   */
  record Request(
      String requestId,
      long seq,
      JsonNode callId,
      RequestOpened.Kind kind,
      List<RequestOpened.Answer> options,
      boolean fromHook,
      @Nullable Long openedMillis,
      @Nullable String subject) {}

  /** A request to the agent that has no answer yet. Its line ends at {@code inputEnd}. */
  record Call(Purpose purpose, @Nullable String subject, @Nullable JsonNode value, long inputEnd) {}

  /** The prompt of the event {@code seq}, with its author and the hash of its content. */
  record KeptPrompt(
      long seq, String by, String hash, @Nullable String check, @Nullable Bounds bounds) {}

  /**
   * The session whose agent started this one.
   *
   * @param names the agents and profiles whose grants that session has
   * @param guards the paths in its writable folders that were closed to it
   */
  record Parent(String sessionId, List<String> names, List<String> guards) {}

  /**
   * A sandbox's grants, and whose files it shows. With no name for those, it must be built again.
   */
  record Built(List<Grant> grants, @Nullable String filesName) {}

  /**
   * One of an agent's own sessions, with the first and the last of a run of turns that it was
   * given.
   */
  record Context(String agent, String agentSessionId, long firstTurnSeq, long lastTurnSeq) {}

  /**
   * Where an agent is to fork one of its sessions, and how to tell that it has.
   *
   * @param turnSeq the last turn that the fork is to know
   * @param lastWords the end of that turn's reply, if it is the last turn of that session
   */
  record ForkPoint(
      String agentSessionId,
      long turnSeq,
      @Nullable String messageId,
      @Nullable String lastWords) {}

  /** An agent that is to take over once the turn under way has ended. */
  record Successor(String agent, String by) {}

  /** A rewind whose files have yet to be changed, from one git tree to another. */
  record DueFiles(String before, String after) {}

  /** Why a call was made. */
  enum Purpose {
    INITIALIZE,
    OPEN,
    RESTORE,
    FORK,
    STEER,
    LOGIN,
    CONFIGURE,
    PROMPT,
    EXTENSION
  }

  /**
   * How far a process has come.
   *
   * <pre>
   * INITIALIZING -> OPENING ---------------+-> CONFIGURING -> READY
   *        |           ^ refused           |
   *        +-----> RESTORING -> SETTLING --+
   * </pre>
   */
  enum Phase {
    INITIALIZING,
    OPENING,
    RESTORING,
    /** Some agents answer {@code session/load} first, and replay afterwards. */
    SETTLING,
    /** The user's settings are being applied to the new process. */
    CONFIGURING,
    READY
  }

  /** Why the gateway is ending a process. */
  enum Stop {
    SLEEP,
    /** Another is to take its place, for a rule's sake or because it has stopped working. */
    RESTART,
    START_CANCELLED,
    START_FAILED,
    CANCEL_IGNORED,
    CLOSED,
    GATEWAY_STOPPED
  }

  /** The session's process, from the decision to start it until its exit is recorded. */
  @JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
  static final class AgentProcess {
    private static final int MAX_CALLS = 32;
    final String id;
    Phase phase = Phase.INITIALIZING;

    /** Once this is stored, a missing spool means a dead process and never one yet to start. */
    boolean launched;

    @Nullable Stop stop;
    @Nullable String stoppedBy;
    @Nullable Failure failure;

    /** Set if it is no agent, but the worktree's setup command. */
    @Nullable Script script;

    /** It has ended by itself, and its last output is being read. It is sent no more prompts. */
    boolean dying;

    /** A process of 0.1.0 has this in place of the session's. */
    @Nullable String contextLoss;

    /** Whether the agent has reported work that goes on between turns. */
    boolean background;

    /** When it was given its first prompt, by the wall clock. What is older is no job of a turn. */
    @Nullable Long promptedMillis;

    /** Whether it had commands running at the last look, and whether a turn has ended since. */
    boolean hasJobs;

    boolean jobsUnchecked;

    /** Whether it restored a context, and how often it has refused to. */
    boolean restored;

    int restoresRefused;

    /** A session that it has opened, and that has been given up since. */
    @Nullable String abandonedSessionId;

    /** The settings that it has been given, or asked for in vain, while it is configured. */
    Set<String> settingsTried = new LinkedHashSet<>();

    /** What it was started with so that rules hold. One of 0.1.0 has nothing. */
    Asking asking = new Asking();

    /** What its sandbox was built from. One that is not confined has none. */
    @Nullable Built walls;

    /** Whether the gateway has tried the agent's last login on this process. */
    boolean triedLogin;

    /** Its model calls under way, each with what is to be recorded if the gateway ends now. */
    Map<Long, ModelUsed> modelCalls = new LinkedHashMap<>();

    /** Whether it has called the model bridge, or the user has been told that it does not. */
    boolean bridgeChecked;

    /** Whether the user has been told that its provider drops the start of a conversation. */
    boolean toldOfTruncation;

    long lastCallId;
    Map<Long, Call> calls = new LinkedHashMap<>();

    /** The size of all input committed, and how much of it the agent has provably read. */
    long inputEnd;

    long inputRead;

    @JsonCreator
    AgentProcess(@JsonProperty("id") String id) {
      this.id = id;
    }

    void requireRoomForCall() {
      if (calls.size() >= MAX_CALLS) {
        throw ErrorCode.QUEUE_FULL.because("The agent has left %d requests unanswered", MAX_CALLS);
      }
    }

    boolean ready() {
      return phase == Phase.READY && stop == null;
    }
  }

  /** How far a worktree's setup is from done. See {@link Setup}. */
  enum SetupState {
    DUE,
    /** Its question was cancelled, so it is tried again only for a prompt. */
    PUT_OFF
  }

  /** How a process is made to ask. See {@link Enforcement}. */
  @JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
  static final class Asking {
    /** False for a process that 0.1.0 started. */
    boolean planned;

    /** The name of its {@link KnownAgent}, and whether only its handshake showed that. */
    @Nullable String knownAs;

    boolean wrapped;

    /** Which of that agent's needs it was given, or why they could not be. */
    SortedSet<String> given = new TreeSet<>();

    @Nullable String obstacle;

    /** Whether it has run its hook, and whether it should have by now. */
    boolean heard;

    boolean overdue;

    /** Whether there are rules for which its hook must ask. */
    boolean mustAsk;

    /** The hook's answers by their questions' ids, until the hook has been given them. */
    Map<String, String> answers = new LinkedHashMap<>();

    /** What a person has just allowed through the hook. The agent's own mode may ask again. */
    @Nullable String allowed;

    boolean hasHook() {
      return given.contains(KnownAgent.HOOK);
    }
  }

  /** The turn under way. It begins before the agent has the prompt, which may need waking. */
  @JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
  static final class Turn {
    final String submissionId;
    final long seq;

    /** Whether the prompt is in the agent's input. From then on it is never sent again. */
    boolean delivered;

    /** In v2: whether the agent has taken the prompt, and whether it has said that it runs. */
    boolean accepted;

    boolean running;
    boolean cancelling;

    /** Its author, and the last event before the agent had it. */
    @Nullable String by;

    long deliveredSeq;

    /** Whether the agent has called a tool, which may have left a command running. */
    boolean usedTools;

    /** Whether a model's reply has broken off, and the agent has not asked for another since. */
    boolean replyCut;

    /** Who has sent a prompt that is not to wait for its end. */
    @Nullable String interruptedBy;

    /** Whether its prompt came with a briefing. */
    boolean briefed;

    /** Whether it is a slash command. */
    boolean command;

    /** Since when its agent has said nothing, once that has been long. */
    @Nullable String silentSince;

    /** The reasons for refusals that the agent has not been told, and the event of the last. */
    List<String> untold = new ArrayList<>();

    long refusedSeq;

    /** Whether a person gave one of those reasons, and so the agent has been stopped to hear it. */
    boolean stoppedToTell;

    /** How often the agent has been sent on after a rule's refusal. */
    int resumptions;

    /** Whether the folder has been surveyed for this turn, and as which tree unless that failed. */
    boolean awaitsSurvey;

    boolean surveyed;
    @Nullable String before;

    /** When the agent was given it, by the wall clock. */
    @Nullable Long deliveredMillis;

    /** The title of its latest tool call. */
    @Nullable String activity;

    /** Which bound it is being cancelled for. */
    @Nullable String bound;

    /** For a turn that the agent began by itself, and so had no survey: when that was. */
    @Nullable Long beganMillis;

    @JsonCreator
    Turn(@JsonProperty("submissionId") String submissionId, @JsonProperty("seq") long seq) {
      this.submissionId = submissionId;
      this.seq = seq;
    }
  }

  /** A turn whose changes have not been recorded yet. The times are of the wall clock. */
  record EndedTurn(
      String submissionId, String before, @Nullable Long beganMillis, @Nullable Long endedMillis) {}

  Origin origin;
  @Nullable String title;
  boolean titledByUser;
  boolean prompted;
  boolean closed;
  boolean interrupted;
  boolean unread;

  /** Set if this is a raw process, which has no handshake, turns or requests here. */
  @Nullable RawCheckpoint raw;

  /**
   * Whether the agent has refused a turn for want of a login, which each new process then gets
   * first.
   */
  boolean needsLogin;

  /** The version of ACP to offer. */
  int acpVersion = Handshake.NEWEST;

  @Nullable Handshake handshake;
  @Nullable String agentSessionId;

  /** Whether the agent's session has been told anything that a new one would lack. */
  boolean hasContext;

  /** Why the context has been given up, until a new one has been opened and that announced. */
  @Nullable String contextLoss;

  /** Failures in a row that the restored context may be to blame for. See {@link Repairs}. */
  int contextFailures;

  /** The context that was given up for those, until the new one has shown that it works. */
  @Nullable String formerSessionId;

  /** Whether a new context has failed in the same way, so that the old one is not to blame. */
  boolean contextCleared;

  /** Whether the context has had only slash commands, and so not yet the profile's instructions. */
  boolean owesInstructions;

  /** The latest contexts, oldest first. See {@link Contexts}, as for the next four. */
  List<Context> contexts = new ArrayList<>();

  @Nullable ForkPoint forkPoint;
  boolean owesBriefing;
  boolean returnsToContext;

  /** What the agent is told ahead of its next prompt. */
  List<String> news = new ArrayList<>();

  /** Every rewind of the conversation, also those that have been undone. */
  List<Rewound> rewinds = new ArrayList<>();

  /** Whether files have ever gone back while the conversation stayed. */
  boolean filesRewoundAlone;

  /** The event of the last rewind of any kind. */
  long lastRewindSeq;

  @Nullable DueFiles dueFiles;
  @Nullable Successor successor;
  @Nullable String forkedFrom;

  /** The command that was given for the agent's own program, until its turns have been read. */
  @Nullable String handedBack;

  /** Whether its first turns have yet to be read from the agent. */
  boolean importing;

  /** Whether a process is to be started even without a prompt. */
  boolean wakes;

  /** What was chosen for each agent that has handed the session over. */
  Map<String, Map<String, JsonNode>> chosenBefore = new LinkedHashMap<>();

  List<KeptPrompt> awaitingLogin = new ArrayList<>();

  @Nullable LastTurn lastTurn;

  /** Why deny and ask rules do not hold, and the last such reason that a notice has given. */
  @Nullable String rulesGap;

  @Nullable String announcedGap;

  @Nullable AgentProcess process;
  @Nullable Turn turn;
  List<SessionDetail.QueuedPrompt> queue = new ArrayList<>();

  /** The ids of queued prompts that were to be sent at once. */
  List<String> urgent = new ArrayList<>();

  List<Request> requests = new ArrayList<>();

  List<AgentSetting> settings = List.of();

  /** The settings that a user chose, which each new process is given again. */
  Map<String, JsonNode> chosen = new LinkedHashMap<>();

  SessionDetail.@Nullable Usage usage;
  SessionDetail.@Nullable Spending spending;
  long lastModelCallId;

  /**
   * From the profile: what each new context is told first, and the model to choose once the agent
   * has listed its own.
   */
  @Nullable String instructions;

  /** The agent's name as it was pinned when the session was created. */
  @Nullable String pinnedAgent;

  @Nullable String wantedModel;

  /** The session's own approval rules. */
  List<Rule> rules = List.of();

  /** The session's own grants. */
  List<Grant> grants = List.of();

  /** What confines its process, or confined the last, and what that leaves open. */
  @Nullable SandboxKind sandbox;

  List<String> sandboxGaps = List.of();
  @Nullable Parent parent;

  /** No prompt is delivered while there is one. */
  @Nullable SetupState setup;

  boolean archived;

  /** Every {@code by} so far. */
  SortedSet<String> authors = new TreeSet<>();

  /** The pinned folder. */
  @Nullable PinnedFolder place;

  /** What the turns have changed. It is null until the folder has been surveyed. */
  @Nullable SessionWork work;

  /** What may have changed besides, and is missing from that. */
  List<Omission> omitted = List.of();

  /** The turns that were submitted before this event have no record of their changes. */
  long recordedFromSeq;

  /** The folder as a git tree, when it was last surveyed. */
  @Nullable String lastTree;

  /** Home format 1 has this in place of {@link #work}. It is read, and never written. */
  @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
  private @Nullable String firstTree;

  /** The last {@code turn.files} event's data. */
  EventData.@Nullable TurnFiles lastFiles;

  @Nullable EndedTurn unsurveyed;

  /** The session's own check and bounds, and those of prompts that wait, by their ids. */
  @Nullable Allowance allowance;

  Map<String, Allowance> allowancesOfQueued = new LinkedHashMap<>();

  Task task = new Task(null, null);

  /** No prompt's turn begins while there is one. See {@link Pauses}. */
  @Nullable Pause pause;

  /** What the agent is told when the pause ends. */
  @Nullable String followUp;

  /** Whether its next process waits for its place among the running agents. */
  boolean awaitsRoom;

  /** See {@link Checks}. */
  @Nullable TaskCheck check;

  Checks.@Nullable Run checkRun;
  @Nullable String checkOutput;

  Meter meter = new Meter();
  @Nullable String repository;
  @Nullable String branch;
  boolean pinned;
  @Nullable Long readSeq;
  long endSeq;

  /** Whether its title is a greeting or a command, and so gives way to the next prompt's. */
  boolean weakTitle;

  @Nullable String lastTurnId;

  long planSeq;
  long commandsSeq;

  @JsonCreator
  SessionCheckpoint(@JsonProperty("origin") Origin origin) {
    this.origin = origin;
  }

  static SessionCheckpoint read(StoredSession stored) {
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

  SessionState state() {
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
    return process.phase == Phase.READY ? SessionState.IDLE : SessionState.STARTING;
  }

  /** Says whether the agent may have turns that the journal lacks. */
  boolean isBehindAgent() {
    return importing || handedBack != null;
  }

  boolean isChecking() {
    return check != null && check.state() == TaskCheck.CheckState.RUNNING;
  }

  /** Says whether it must stay in memory, though it may have no process. */
  boolean goesOnByItself() {
    return awaitsRoom || isChecking() || (pause != null && pause.endsByItself());
  }

  /** Returns the terms that hold now: the task's, and then the session's. */
  List<Allowance> allowances() {
    return Stream.concat(Stream.ofNullable(task.allowance), Stream.ofNullable(allowance)).toList();
  }

  boolean runsScript() {
    return process != null && process.script != null;
  }

  boolean worksInBackground() {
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
        awaitsRoom && (pause == null || turn != null) ? Admission.PAUSE : pause,
        check);
  }

  String agent() {
    return requireNonNullElse(pinnedAgent, origin.agent());
  }

  boolean canRestore() {
    return handshake != null && handshake.canRestore();
  }

  Dialect dialect() {
    return requireNonNull(handshake).dialect().orElseThrow();
  }

  List<Setting> plainSettings() {
    return settings.stream().map(AgentSetting::setting).toList();
  }
}
