-- JSON: how the last turn ended, and what else a list shows of how the work is going.
ALTER TABLE sessions ADD COLUMN progress TEXT NOT NULL DEFAULT '{}';
