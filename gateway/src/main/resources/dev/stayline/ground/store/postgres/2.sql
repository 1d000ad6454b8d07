DROP INDEX active_sessions;
CREATE INDEX active_sessions ON sessions (host) WHERE process_id IS NOT NULL OR queued > 0 OR state IN ('starting', 'running');

-- The rest is as in SQLite's 4.sql. Each host's commits are counted in "hosts" already.
ALTER TABLE devices ADD COLUMN suspended integer NOT NULL DEFAULT 0;
ALTER TABLE devices ADD COLUMN disowned integer NOT NULL DEFAULT 0;
CREATE INDEX rule_changes ON audit (by_device, session_id) WHERE action = 'policy.changed';

ALTER TABLE sessions ADD COLUMN announced_seq bigint NOT NULL DEFAULT 0;
UPDATE sessions SET announced_seq = last_seq;

CREATE TABLE notices (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  session_id text NOT NULL,
  receiver   text NOT NULL,
  created_at text NOT NULL,
  notice     text NOT NULL
);
CREATE INDEX notices_by_receiver ON notices (receiver, id);
