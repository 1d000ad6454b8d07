package dev.stayline.core.session.state;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.event.EventData.ModelUsed;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The session's process, from the decision to start it until its exit is recorded. A stored format.
 */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
public final class AgentProcess {
  private static final int MAX_CALLS = 32;

  /** A request to the agent that has no answer yet. Its line ends at {@code inputEnd}. */
  public record Call(
      Purpose purpose, @Nullable String subject, @Nullable JsonNode value, long inputEnd) {}

  /**
   * A sandbox's grants, and whose files it shows. With no name for those, it must be built again.
   */
  public record Built(List<Grant> grants, @Nullable String filesName) {}

  /** Why a call was made. */
  public enum Purpose {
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
  public enum Phase {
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
  public enum Stop {
    SLEEP,
    /** Another is to take its place, for a rule's sake or because it has stopped working. */
    RESTART,
    START_CANCELLED,
    START_FAILED,
    CANCEL_IGNORED,
    CLOSED,
    GATEWAY_STOPPED
  }

  /** How a process is made to ask. See {@code Enforcement}. */
  @JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
  public static final class Asking {
    /** False for a process that 0.1.0 started. */
    public boolean planned;

    /** The name of its {@link KnownAgent}, and whether only its handshake showed that. */
    public @Nullable String knownAs;

    public boolean wrapped;

    /** Which of that agent's needs it was given, or why they could not be. */
    public SortedSet<String> given = new TreeSet<>();

    public @Nullable String obstacle;

    /** Whether it has run its hook, and whether it should have by now. */
    public boolean heard;

    public boolean overdue;

    /** Whether there are rules for which its hook must ask. */
    public boolean mustAsk;

    /** The hook's answers by their questions' ids, until the hook has been given them. */
    public Map<String, String> answers = new LinkedHashMap<>();

    /** What a person has just allowed through the hook. The agent's own mode may ask again. */
    public @Nullable String allowed;

    public boolean hasHook() {
      return given.contains(KnownAgent.HOOK);
    }
  }

  public final String id;
  public Phase phase = Phase.INITIALIZING;

  /** Once this is stored, a missing spool means a dead process and never one yet to start. */
  public boolean launched;

  public @Nullable Stop stop;
  public @Nullable String stoppedBy;
  public @Nullable Failure failure;

  /** Set if it is no agent, but the worktree's setup command. */
  public @Nullable Script script;

  /** It has ended by itself, and its last output is being read. It is sent no more prompts. */
  public boolean dying;

  /** A process of 0.1.0 has this in place of the session's. */
  public @Nullable String contextLoss;

  /** Whether the agent has reported work that goes on between turns. */
  public boolean background;

  /** When it was given its first prompt, by the wall clock. What is older is no job of a turn. */
  public @Nullable Long promptedMillis;

  /** Whether it had commands running at the last look, and whether a turn has ended since. */
  public boolean hasJobs;

  public boolean jobsUnchecked;

  /** Whether it restored a context, and how often it has refused to. */
  public boolean restored;

  public int restoresRefused;

  /** A session that it has opened, and that has been given up since. */
  public @Nullable String abandonedSessionId;

  /** The settings that it has been given, or asked for in vain, while it is configured. */
  public Set<String> settingsTried = new LinkedHashSet<>();

  /** What it was started with so that rules hold. One of 0.1.0 has nothing. */
  public Asking asking = new Asking();

  /** What its sandbox was built from. One that is not confined has none. */
  public @Nullable Built walls;

  /** The backups that its walls hide. It is replaced if another was made while it started. */
  public List<String> hiddenBackups = List.of();

  /** Whether the gateway has tried the agent's last login on this process. */
  public boolean triedLogin;

  /** Its model calls under way, each with what is to be recorded if the gateway ends now. */
  public Map<Long, ModelUsed> modelCalls = new LinkedHashMap<>();

  /** Whether it has called the model bridge, or the user has been told that it does not. */
  public boolean bridgeChecked;

  /** Whether the user has been told that its provider drops the start of a conversation. */
  public boolean toldOfTruncation;

  long lastCallId;
  public Map<Long, Call> calls = new LinkedHashMap<>();

  /** The size of all input committed, and how much of it the agent has provably read. */
  public long inputEnd;

  public long inputRead;

  @JsonCreator
  public AgentProcess(@JsonProperty("id") String id) {
    this.id = id;
  }

  public void requireRoomForCall() {
    if (calls.size() >= MAX_CALLS) {
      throw ErrorCode.QUEUE_FULL.because("The agent has left %d requests unanswered", MAX_CALLS);
    }
  }

  public boolean ready() {
    return phase == Phase.READY && stop == null;
  }
}
