-- As in SQLite's 5.sql. A view keeps the columns that it was made with.
ALTER TABLE sessions ADD COLUMN progress text NOT NULL DEFAULT '{}';
DROP VIEW hosted_sessions;
CREATE VIEW hosted_sessions AS
SELECT sessions.*, hosts.name AS host_name, hosts.lease_until > clock_timestamp() AS host_live
FROM sessions JOIN hosts ON hosts.id = sessions.host;
