package dev.stayline.protocol.operation;

import dev.stayline.protocol.event.SessionState;
import org.jspecify.annotations.Nullable;

/**
 * A session as it appears in a list.
 *
 * @param unread whether a turn has ended since somebody last marked the session as read
 * @param queued how many prompts wait
 * @param raw whether it is a raw process, which takes lines and no prompts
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
    boolean raw) {}
