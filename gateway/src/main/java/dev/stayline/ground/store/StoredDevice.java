package dev.stayline.ground.store;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.Role;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A device. Of its token, only the SHA-256 is kept.
 *
 * @param revokedAt when its token was ended, by an owner, by itself or with its session
 * @param suspended whether its token is refused until an owner reinstates it
 * @param disowned whether an owner has revoked it, which makes its waiting prompts and its allow
 *     rules void
 */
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
    @Nullable Instant lastSeenAt,
    boolean suspended,
    boolean disowned) {

  /** Says whether it has been revoked or has expired. Neither can be undone. */
  public boolean hasEndedAt(Instant now) {
    return revokedAt != null || (expiresAt != null && !now.isBefore(expiresAt));
  }

  public StoredDevice ended(Instant at) {
    return with(tokenHash, requireNonNullElse(revokedAt, at), lastSeenAt, suspended, disowned);
  }

  public StoredDevice revoked(Instant at) {
    return with(tokenHash, requireNonNullElse(revokedAt, at), lastSeenAt, suspended, true);
  }

  public StoredDevice seen(Instant at) {
    return with(tokenHash, revokedAt, at, suspended, disowned);
  }

  public StoredDevice withSuspended(boolean newSuspended) {
    return with(tokenHash, revokedAt, lastSeenAt, newSuspended, disowned);
  }

  public StoredDevice withTokenHash(String hash) {
    return with(hash, revokedAt, lastSeenAt, suspended, disowned);
  }

  private StoredDevice with(
      String hash,
      @Nullable Instant revoked,
      @Nullable Instant seen,
      boolean newSuspended,
      boolean newDisowned) {
    return new StoredDevice(
        id,
        name,
        kind,
        role,
        hash,
        createdAt,
        createdBy,
        sessionId,
        expiresAt,
        revoked,
        seen,
        newSuspended,
        newDisowned);
  }
}
