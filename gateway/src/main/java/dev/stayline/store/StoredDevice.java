package dev.stayline.store;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.Role;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A device. Of its token, only the SHA-256 is kept. */
public record StoredDevice(
    String id,
    String name,
    String kind,
    Role role,
    String tokenHash,
    Instant createdAt,
    String createdBy,
    @Nullable String sessionId,
    @Nullable Instant expiresAt,
    @Nullable Instant revokedAt,
    @Nullable Instant lastSeenAt) {

  public boolean isActiveAt(Instant now) {
    return revokedAt == null && (expiresAt == null || now.isBefore(expiresAt));
  }

  public StoredDevice revoked(Instant at) {
    return new StoredDevice(
        id,
        name,
        kind,
        role,
        tokenHash,
        createdAt,
        createdBy,
        sessionId,
        expiresAt,
        requireNonNullElse(revokedAt, at),
        lastSeenAt);
  }

  public StoredDevice seen(Instant at) {
    return new StoredDevice(
        id, name, kind, role, tokenHash, createdAt, createdBy, sessionId, expiresAt, revokedAt, at);
  }
}
