-- Devices are never deleted, since events name them. A share link has a session_id and an expires_at.
ALTER TABLE devices ADD COLUMN kind TEXT NOT NULL DEFAULT 'token';
ALTER TABLE devices ADD COLUMN created_by TEXT NOT NULL DEFAULT 'local';
ALTER TABLE devices ADD COLUMN session_id TEXT;
ALTER TABLE devices ADD COLUMN expires_at TEXT;
ALTER TABLE devices ADD COLUMN revoked_at TEXT;
ALTER TABLE devices ADD COLUMN last_seen_at TEXT;

-- Codes that have not been used.
CREATE TABLE pairings (
  code_hash  TEXT PRIMARY KEY,
  role       TEXT NOT NULL,
  created_by TEXT NOT NULL,
  expires_at TEXT NOT NULL
) STRICT;

CREATE TABLE audit (
  id         INTEGER PRIMARY KEY,
  at         TEXT NOT NULL,
  action     TEXT NOT NULL,
  by_device  TEXT NOT NULL,
  address    TEXT,
  device_id  TEXT,
  session_id TEXT,
  detail     TEXT NOT NULL
) STRICT;
CREATE INDEX audit_by_session ON audit (session_id, id);

-- What owners have set for the whole gateway, as JSON.
CREATE TABLE settings (
  name  TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT;
