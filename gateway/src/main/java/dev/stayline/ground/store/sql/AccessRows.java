package dev.stayline.ground.store.sql;

import dev.stayline.ground.store.AuditRecord;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredDevice;
import dev.stayline.ground.store.StoredPairing;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.Role;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The rows of devices, pairing codes and the audit trail. */
final class AccessRows {
  private AccessRows() {}

  /**
   * Locks the maker's row, so that a revocation of the maker either comes first or sees the new
   * device.
   */
  static void add(Sql sql, StoredDevice device) throws SQLException {
    sql.update("UPDATE devices SET name = name WHERE id = ?", device.createdBy());
    if (sql.execute(
        "SELECT 1 FROM devices WHERE id = ? AND revoked_at IS NOT NULL", device.createdBy())) {
      throw new StoreException.Conflict("the device that asked for this has been revoked");
    }
    sql.update(
        """
        INSERT INTO devices (id, name, kind, role, token_hash, created_at, created_by, session_id, expires_at, revoked_at, last_seen_at)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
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

  static void end(Sql sql, String id, Instant at) throws SQLException {
    sql.update(
        "UPDATE devices SET revoked_at = coalesce(revoked_at, ?) WHERE id = ?", text(at), id);
    sql.update("DELETE FROM pairings WHERE created_by = ?", id);
  }

  /** Each device's row is locked before those that it made are looked for. */
  static void revoke(Sql sql, Write.RevokeDevice write) throws SQLException {
    Deque<String> ahead = new ArrayDeque<>(List.of(write.deviceId()));
    while (!ahead.isEmpty()) {
      String id = ahead.removeFirst();
      end(sql, id, write.at());
      sql.update("UPDATE devices SET disowned = 1 WHERE id = ?", id);
      sql.query("SELECT id FROM devices WHERE created_by = ?", row -> row.getString(1), id).stream()
          .filter(made -> !made.equals(write.spared()))
          .forEach(ahead::add);
    }
  }

  static void suspendAll(Sql sql) throws SQLException {
    sql.update("UPDATE devices SET suspended = 1 WHERE revoked_at IS NULL");
    sql.update("DELETE FROM pairings");
  }

  static void replaceToken(Sql sql, Write.ReplaceToken write) throws SQLException {
    if (sql.update(
            "UPDATE devices SET token_hash = ? WHERE id = ? AND token_hash IN (?, ?)",
            write.newHash(),
            write.deviceId(),
            write.oldHash(),
            write.newHash())
        == 0) {
      throw new StoreException.Conflict("the token has been replaced already");
    }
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
        instant(row.getString("last_seen_at")),
        row.getBoolean("suspended"),
        row.getBoolean("disowned"));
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
