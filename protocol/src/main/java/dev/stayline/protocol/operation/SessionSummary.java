package dev.stayline.protocol.operation;

import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.text.OneLine;
import org.jspecify.annotations.Nullable;

/**
 * A session as it appears in a list.
 *
 * @param unread whether a turn has ended since somebody last marked the session as read
 * @param queued how many prompts wait
 * @param raw whether it is a raw process, which takes lines and no prompts
 * @param lastTurn absent until a turn has ended
 * @param background true while commands or subagents go on outside any turn
 * @param silentSince since when a turn's agent has said nothing, once that has been long
 * @param rulesGap why deny and ask rules do not hold in this session, if they do not
 * @param sandbox what confines its process or, while it sleeps, what confined the last
 * @param parent the session whose agent started this one
 * @param archived true if lists leave it out
 * @param repository the top of the repository that it works in, or that its worktree is of
 * @param branch as of its latest turn
 * @param activity what its agent asks, or the latest tool call of the turn under way
 * @param host where it runs, in a system of several hosts
 * @param unreachable true while that host is away; all else is as it was last stored
 */
public record SessionSummary(
    String sessionId,
    String agent,
    String cwd,
    @Nullable String title,
    SessionState state,
    boolean unread,
    int queued,
    long lastSeq,
    String createdAt,
    String updatedAt,
    boolean raw,
    @Nullable LastTurn lastTurn,
    @Nullable Boolean background,
    @Nullable String silentSince,
    @Nullable String rulesGap,
    @Nullable SandboxKind sandbox,
    @Nullable String parent,
    @Nullable Boolean archived,
    @Nullable String repository,
    @Nullable String branch,
    @Nullable String activity,
    @Nullable Boolean pinned,
    @Nullable Pause pause,
    @Nullable TaskCheck check,
    @Nullable String host,
    @Nullable Boolean unreachable) {
  public SessionSummary {
    title = title == null ? null : OneLine.of(title);
  }

  public SessionSummary(
      String sessionId,
      String agent,
      String cwd,
      @Nullable String title,
      SessionState state,
      boolean unread,
      int queued,
      long lastSeq,
      String createdAt,
      String updatedAt,
      boolean raw) {
    this(
        sessionId, agent, cwd, title, state, unread, queued, lastSeq, createdAt, updatedAt, raw,
        null, null, null, null, null, null, null, null, null, null, null, null, null, null, null);
  }

  public SessionSummary on(String hostName, boolean away) {
    return with(progress(), hostName, away);
  }

  /** The members that the store keeps together, as JSON. A stored format. */
  public record Progress(
      @Nullable LastTurn lastTurn,
      @Nullable Boolean background,
      @Nullable String silentSince,
      @Nullable String rulesGap,
      @Nullable SandboxKind sandbox,
      @Nullable String parent,
      @Nullable Boolean archived,
      @Nullable String repository,
      @Nullable String branch,
      @Nullable String activity,
      @Nullable Boolean pinned,
      @Nullable Pause pause,
      @Nullable TaskCheck check) {
    public Progress(
        @Nullable LastTurn lastTurn, @Nullable Boolean background, @Nullable String silentSince) {
      this(
          lastTurn,
          background,
          silentSince,
          null,
          null,
          null,
          null,
          null,
          null,
          null,
          null,
          null,
          null);
    }
  }

  public Progress progress() {
    return new Progress(
        lastTurn,
        background,
        silentSince,
        rulesGap,
        sandbox,
        parent,
        archived,
        repository,
        branch,
        activity,
        pinned,
        pause,
        check);
  }

  public SessionSummary with(Progress now) {
    return with(now, host, unreachable);
  }

  private SessionSummary with(Progress now, @Nullable String hostName, @Nullable Boolean away) {
    return new SessionSummary(
        sessionId,
        agent,
        cwd,
        title,
        state,
        unread,
        queued,
        lastSeq,
        createdAt,
        updatedAt,
        raw,
        now.lastTurn(),
        now.background(),
        now.silentSince(),
        now.rulesGap(),
        now.sandbox(),
        now.parent(),
        now.archived(),
        now.repository(),
        now.branch(),
        now.activity(),
        now.pinned(),
        now.pause(),
        now.check(),
        hostName,
        away);
  }
}
