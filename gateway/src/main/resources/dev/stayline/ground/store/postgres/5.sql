-- As in SQLite's 7.sql.
ALTER TABLE sessions ADD COLUMN standing integer NOT NULL DEFAULT 5;
UPDATE sessions SET standing = CASE
  WHEN state = 'closed' OR archived = 1 THEN 5
  WHEN state = 'requires-action' THEN 0
  WHEN state IN ('starting', 'running') THEN 2
  WHEN unread = 1 AND state = 'interrupted' THEN 1
  WHEN unread = 1 THEN 4
  ELSE 5 END;
DROP VIEW hosted_sessions;
CREATE VIEW hosted_sessions AS
SELECT sessions.*, hosts.name AS host_name, hosts.lease_until > clock_timestamp() AS host_live
FROM sessions JOIN hosts ON hosts.id = sessions.host;

CREATE TABLE usage (
  at             bigint NOT NULL,
  session_id     text NOT NULL,
  agent          text NOT NULL,
  model          text NOT NULL,
  repository     text NOT NULL,
  turns          integer NOT NULL,
  seconds        bigint NOT NULL,
  input_tokens   bigint,
  output_tokens  bigint,
  cached_tokens  bigint,
  cost_micros    bigint,
  currency       text NOT NULL,
  estimated      integer NOT NULL,
  without_tokens integer NOT NULL,
  without_cost   integer NOT NULL,
  quota          text
);
CREATE INDEX usage_by_time ON usage (at);
CREATE INDEX usage_with_quota ON usage (at) WHERE quota IS NOT NULL;

CREATE TABLE schedules (
  id      text PRIMARY KEY,
  version bigint NOT NULL,
  due_at  bigint,
  state   text NOT NULL
);

CREATE TABLE races (
  id         text PRIMARY KEY,
  created_at text NOT NULL,
  started    integer NOT NULL,
  state      text NOT NULL
);

ALTER TABLE events ADD COLUMN size bigint;
ALTER TABLE events ADD COLUMN base bigint;
ALTER TABLE sessions ADD COLUMN packed_seq bigint NOT NULL DEFAULT 0;
