package dev.stayline.protocol.operation;

import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.text.OneLine;
import org.jspecify.annotations.Nullable;

/**
 * A session as it appears in a list.
 *
 * @param unread whether a turn has ended since somebody last marked the session as read
 * @param queued how many prompts wait
 * @param raw whether it is a raw process, which takes lines and no prompts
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
        null, null);
  }

  public SessionSummary on(String hostName, boolean away) {
    return new SessionSummary(
        sessionId, agent, cwd, title, state, unread, queued, lastSeq, createdAt, updatedAt, raw,
        hostName, away);
  }
}
