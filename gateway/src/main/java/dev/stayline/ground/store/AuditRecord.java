package dev.stayline.ground.store;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One line of the audit trail. It is committed together with the change that it records.
 *
 * @param deviceId the device that it was done to
 */
public record AuditRecord(
    Instant at,
    String action,
    String by,
    @Nullable String address,
    @Nullable String deviceId,
    @Nullable String sessionId,
    String detail) {
  /** A stored record. Later ones have higher ids. */
  public record Numbered(long id, AuditRecord record) {}
}
