package dev.stayline.protocol.operation;

import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.Rewound;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.event.Setting;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * All that is true of a session as of {@code lastSeq}.
 *
 * @param head the hash chain's head, in hexadecimal
 * @param submissionId the prompt whose turn is under way
 * @param canRestore whether the agent can get its context back in a new process
 * @param acpVersion the version of ACP that the agent speaks, once that is known
 * @param plan the agent's latest plan update
 * @param commands the agent's latest list of slash commands
 * @param lastTurn absent until a turn has ended
 * @param background true while commands or subagents go on outside any turn
 * @param silentSince since when a turn's agent has said nothing, once that has been long
 * @param rulesGap why deny and ask rules do not hold in this session, if they do not
 * @param sandbox what confines its process or, while it sleeps, what confined the last
 * @param parent the session whose agent started this one
 * @param archived true if lists leave it out
 * @param sandboxGaps what that leaves open, a sentence for each
 * @param rewound the events that are out of the conversation
 * @param forkedFrom the session that this one is a fork of
 * @param handedBack the command that goes on with it in the agent's own program, until it is back
 * @param repository the top of the repository that it works in, or that its worktree is of
 * @param terms what holds for all its turns
 * @param spent by its own turns, and so not by those that it was forked or imported with
 * @param readSeq its last event when somebody last marked it as read
 * @param host where it runs, in a system of several hosts
 * @param unreachable true while that host is away
 */
public record SessionDetail(
    String sessionId,
    String agent,
    String cwd,
    @Nullable String title,
    SessionState state,
    boolean unread,
    long lastSeq,
    String createdAt,
    String updatedAt,
    String head,
    @Nullable String submissionId,
    boolean canRestore,
    @Nullable Integer acpVersion,
    List<RequestOpened> pendingRequests,
    List<QueuedPrompt> queue,
    List<Setting> settings,
    @Nullable Usage usage,
    @Nullable Spending spending,
    @Nullable JsonNode plan,
    @Nullable JsonNode commands,
    @Nullable LastTurn lastTurn,
    @Nullable Boolean background,
    @Nullable String silentSince,
    @Nullable String rulesGap,
    @Nullable SandboxKind sandbox,
    @Nullable String parent,
    @Nullable Boolean archived,
    @Nullable List<String> sandboxGaps,
    @Nullable List<Rewound> rewound,
    @Nullable String forkedFrom,
    @Nullable String handedBack,
    @Nullable String repository,
    @Nullable String branch,
    @Nullable Boolean pinned,
    @Nullable Pause pause,
    @Nullable TaskCheck check,
    @Nullable Terms terms,
    @Nullable Spent spent,
    @Nullable Long readSeq,
    @Nullable String host,
    @Nullable Boolean unreachable) {

  /**
   * Says whether the gateway has more to do for its last turn: a check, or a turn after a pause.
   */
  public boolean goesOnByItself() {
    return (pause != null && pause.endsByItself())
        || (check != null && check.state() == TaskCheck.CheckState.RUNNING);
  }

  public boolean isRewound(long seq) {
    return rewound != null && Rewound.anyHolds(rewound, seq);
  }

  /** A session's check and bounds. */
  public record Terms(@Nullable String check, Bounds bounds) {}

  /** What the session's calls through the model bridge have come to. */
  public record Spending(long calls, long bytes, long inputTokens, long outputTokens) {
    public static final Spending NOTHING = new Spending(0, 0, 0, 0);

    public Spending plus(Spending more) {
      return new Spending(
          calls + more.calls,
          bytes + more.bytes,
          inputTokens + more.inputTokens,
          outputTokens + more.outputTokens);
    }
  }

  /** A prompt that waits. Its whole content is in the event {@code seq}. */
  public record QueuedPrompt(String submissionId, long seq, String by, String excerpt) {}

  /**
   * What the agent last reported.
   *
   * @param used tokens in the context window
   * @param size tokens that the context window holds
   * @param cost {@code amount} and {@code currency}, for the session so far
   */
  public record Usage(long used, long size, @Nullable JsonNode cost) {}
}
