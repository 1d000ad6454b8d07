package dev.stayline.store.sql;

import dev.stayline.protocol.Role;
import dev.stayline.store.AuditRecord;
import dev.stayline.store.StoredDevice;
import dev.stayline.store.StoredPairing;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The rows of devices, pairing codes and the audit trail. */
final class AccessRows {
  private AccessRows() {}

  /** A revocation stands, even if a host that has not heard of it puts the device again. */
  static void put(Sql sql, StoredDevice device) throws SQLException {
    sql.update(
        """
        INSERT INTO devices (id, name, kind, role, token_hash, created_at, created_by, session_id, expires_at, revoked_at, last_seen_at)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE
        SET revoked_at = coalesce(devices.revoked_at, excluded.revoked_at), last_seen_at = coalesce(excluded.last_seen_at, devices.last_seen_at)
        """,
        device.id(),
        device.name(),
        device.kind(),
        device.role().toString(),
        device.tokenHash(),
        text(device.createdAt()),
        device.createdBy(),
        device.sessionId(),
        text(device.expiresAt()),
        text(device.revokedAt()),
        text(device.lastSeenAt()));
  }

  static StoredDevice device(ResultSet row) throws SQLException {
    return new StoredDevice(
        row.getString("id"),
        row.getString("name"),
        row.getString("kind"),
        role(row),
        row.getString("token_hash"),
        Instant.parse(row.getString("created_at")),
        row.getString("created_by"),
        row.getString("session_id"),
        instant(row.getString("expires_at")),
        instant(row.getString("revoked_at")),
        instant(row.getString("last_seen_at")));
  }

  static void put(Sql sql, StoredPairing pairing) throws SQLException {
    sql.update(
        "INSERT INTO pairings VALUES (?, ?, ?, ?)",
        pairing.codeHash(),
        pairing.role().toString(),
        pairing.createdBy(),
        text(pairing.expiresAt()));
  }

  static StoredPairing pairing(ResultSet row) throws SQLException {
    return new StoredPairing(
        row.getString("code_hash"),
        role(row),
        row.getString("created_by"),
        Instant.parse(row.getString("expires_at")));
  }

  static void put(Sql sql, AuditRecord record) throws SQLException {
    sql.update(
        "INSERT INTO audit (at, action, by_device, address, device_id, session_id, detail) VALUES (?, ?, ?, ?, ?, ?, ?)",
        text(record.at()),
        record.action(),
        record.by(),
        record.address(),
        record.deviceId(),
        record.sessionId(),
        record.detail());
  }

  static AuditRecord.Numbered audit(ResultSet row) throws SQLException {
    return new AuditRecord.Numbered(
        row.getLong("id"),
        new AuditRecord(
            Instant.parse(row.getString("at")),
            row.getString("action"),
            row.getString("by_device"),
            row.getString("address"),
            row.getString("device_id"),
            row.getString("session_id"),
            row.getString("detail")));
  }

  private static Role role(ResultSet row) throws SQLException {
    return Role.valueOf(row.getString("role").toUpperCase(Locale.ROOT));
  }

  private static @Nullable String text(@Nullable Instant instant) {
    return instant == null ? null : instant.toString();
  }

  private static @Nullable Instant instant(@Nullable String text) {
    return text == null ? null : Instant.parse(text);
  }
}
