-- One row, which every commit raises. The home remembers it, and so notices when commits are lost.
CREATE TABLE commits (
  count INTEGER NOT NULL
) STRICT;
INSERT INTO commits VALUES (0);

-- "disowned" says that an owner has revoked the device, so that its waiting prompts and allow rules are void.
ALTER TABLE devices ADD COLUMN suspended INTEGER NOT NULL DEFAULT 0;
ALTER TABLE devices ADD COLUMN disowned INTEGER NOT NULL DEFAULT 0;
CREATE INDEX rule_changes ON audit (by_device, session_id) WHERE action = 'policy.changed';

-- The last event that has been looked at for notifications.
ALTER TABLE sessions ADD COLUMN announced_seq INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET announced_seq = last_seq;

-- Notifications that their receivers have not taken yet.
CREATE TABLE notices (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  session_id TEXT NOT NULL,
  receiver   TEXT NOT NULL,
  created_at TEXT NOT NULL,
  notice     TEXT NOT NULL
) STRICT;
CREATE INDEX notices_by_receiver ON notices (receiver, id);
