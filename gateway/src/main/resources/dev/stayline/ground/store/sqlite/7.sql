-- Times are in milliseconds, a null amount is not known, and a "state" is JSON.

-- The rank of a Standing.
ALTER TABLE sessions ADD COLUMN standing INTEGER NOT NULL DEFAULT 5;
UPDATE sessions SET standing = CASE
  WHEN state = 'closed' OR archived = 1 THEN 5
  WHEN state = 'requires-action' THEN 0
  WHEN state IN ('starting', 'running') THEN 2
  WHEN unread = 1 AND state = 'interrupted' THEN 1
  WHEN unread = 1 THEN 4
  ELSE 5 END;

CREATE TABLE usage (
  at             INTEGER NOT NULL,
  session_id     TEXT NOT NULL,
  agent          TEXT NOT NULL,
  model          TEXT NOT NULL,
  repository     TEXT NOT NULL,
  turns          INTEGER NOT NULL,
  seconds        INTEGER NOT NULL,
  input_tokens   INTEGER,
  output_tokens  INTEGER,
  cached_tokens  INTEGER,
  cost_micros    INTEGER,
  currency       TEXT NOT NULL,
  estimated      INTEGER NOT NULL,
  without_tokens INTEGER NOT NULL,
  without_cost   INTEGER NOT NULL,
  quota          TEXT
) STRICT;
CREATE INDEX usage_by_time ON usage (at);
CREATE INDEX usage_with_quota ON usage (at) WHERE quota IS NOT NULL;

CREATE TABLE schedules (
  id      TEXT PRIMARY KEY,
  version INTEGER NOT NULL,
  due_at  INTEGER,
  state   TEXT NOT NULL
) STRICT;

CREATE TABLE races (
  id         TEXT PRIMARY KEY,
  created_at TEXT NOT NULL,
  started    INTEGER NOT NULL,
  state      TEXT NOT NULL
) STRICT;

-- A row with a "size" is a pack: "lines" is a Zstandard frame of so many bytes. With a "base", its
-- dictionary is the unpacked lines of the pack that ends with that event.
ALTER TABLE events ADD COLUMN size INTEGER;
ALTER TABLE events ADD COLUMN base INTEGER;
-- Up to this event, all that can be packed is.
ALTER TABLE sessions ADD COLUMN packed_seq INTEGER NOT NULL DEFAULT 0;
