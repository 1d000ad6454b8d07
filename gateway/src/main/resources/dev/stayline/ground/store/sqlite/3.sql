-- "descriptor" is the room's signed first line. "open" and "present" follow from its other lines.
CREATE TABLE rooms (
  key        INTEGER PRIMARY KEY,
  id         TEXT NOT NULL UNIQUE,
  session_id TEXT,
  descriptor TEXT NOT NULL,
  open       INTEGER NOT NULL,
  present    INTEGER NOT NULL
) STRICT;
CREATE INDEX rooms_by_state ON rooms (open, key);

-- The signed lines of all three chains, in the order in which they were written.
CREATE TABLE room_lines (
  key  INTEGER PRIMARY KEY,
  room INTEGER NOT NULL,
  line TEXT NOT NULL
) STRICT;
CREATE INDEX room_lines_by_room ON room_lines (room, key);
