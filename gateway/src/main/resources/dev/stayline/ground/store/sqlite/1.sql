-- What every commit changes, kept small. "key" orders sessions by age and is never reused.
CREATE TABLE sessions (
  key           INTEGER PRIMARY KEY AUTOINCREMENT,
  id            TEXT NOT NULL UNIQUE,
  agent         TEXT NOT NULL,
  cwd           TEXT NOT NULL,
  raw           INTEGER NOT NULL,
  title         TEXT,
  state         TEXT NOT NULL,
  unread        INTEGER NOT NULL,
  queued        INTEGER NOT NULL,
  last_seq      INTEGER NOT NULL,
  created_at    TEXT NOT NULL,
  updated_at    TEXT NOT NULL,
  head          TEXT NOT NULL,
  process_id    TEXT,
  output_offset INTEGER NOT NULL
) STRICT;

-- The state machine as of last_seq, and the last input committed for the agent.
CREATE TABLE checkpoints (
  session INTEGER PRIMARY KEY,
  facts   BLOB NOT NULL,
  input   BLOB NOT NULL
) STRICT;

-- One row holds a session's events from one commit, as JSON lines. "head" is the chain after them.
CREATE TABLE events (
  session   INTEGER NOT NULL,
  first_seq INTEGER NOT NULL,
  last_seq  INTEGER NOT NULL,
  head      TEXT NOT NULL,
  lines     BLOB NOT NULL,
  UNIQUE (session, last_seq)
) STRICT;

CREATE TABLE submissions (
  session INTEGER NOT NULL,
  id      TEXT NOT NULL,
  seq     INTEGER NOT NULL,
  PRIMARY KEY (session, id)
) STRICT, WITHOUT ROWID;

-- Deleted sessions whose events are still being erased, a few rows a commit.
CREATE TABLE deleted_sessions (
  session INTEGER PRIMARY KEY
) STRICT;

CREATE TABLE devices (
  id         TEXT PRIMARY KEY,
  name       TEXT NOT NULL,
  role       TEXT NOT NULL,
  token_hash TEXT NOT NULL UNIQUE,
  created_at TEXT NOT NULL
) STRICT;
