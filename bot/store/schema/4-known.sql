-- What people did to the known issues, with the entries as they were. "told" is 0 while a channel is owed a notice.
CREATE TABLE triage_known_changes (id TEXT PRIMARY KEY, at FLOAT NOT NULL, told INTEGER NOT NULL, record TEXT NOT NULL);
CREATE INDEX triage_known_changes_at ON triage_known_changes (at);
CREATE INDEX triage_known_changes_told ON triage_known_changes (told);
CREATE INDEX triage_known_version ON triage_known (key_version);
CREATE INDEX triage_known_bug ON triage_known (bug);
CREATE INDEX triage_known_source ON triage_known (source, added_at);
