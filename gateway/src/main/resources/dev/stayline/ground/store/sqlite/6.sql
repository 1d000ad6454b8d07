ALTER TABLE sessions ADD COLUMN archived INTEGER NOT NULL DEFAULT 0;

-- A session's review: a "comment" by its id, as JSON, or a "seen" file by its path, with its content's id.
CREATE TABLE review_items (
  session_id TEXT NOT NULL,
  kind       TEXT NOT NULL,
  name       TEXT NOT NULL,
  value      TEXT NOT NULL,
  PRIMARY KEY (session_id, kind, name)
) STRICT;
