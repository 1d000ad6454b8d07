package dev.stayline.ground.store;

import java.time.Instant;

/**
 * A notification that one receiver has not taken yet.
 *
 * @param receiver names a webhook or a device's push subscription, and holds no secret
 */
public record StoredNotice(String sessionId, String receiver, Instant createdAt, String json) {
  /** A notice with its place in the queue. */
  public record Numbered(long id, StoredNotice notice) {}
}
