-- As in SQLite's 6.sql.
ALTER TABLE sessions ADD COLUMN archived integer NOT NULL DEFAULT 0;
DROP VIEW hosted_sessions;
CREATE VIEW hosted_sessions AS
SELECT sessions.*, hosts.name AS host_name, hosts.lease_until > clock_timestamp() AS host_live
FROM sessions JOIN hosts ON hosts.id = sessions.host;

CREATE TABLE review_items (
  session_id text NOT NULL,
  kind       text NOT NULL,
  name       text NOT NULL,
  value      text NOT NULL,
  PRIMARY KEY (session_id, kind, name)
);
