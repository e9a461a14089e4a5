-- "told" and "outbox" change in one statement, so a change is never noted without its posts, or the other way round.
CREATE TABLE triage_watches (
    id TEXT PRIMARY KEY, channel TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, watched TEXT NOT NULL,
    slack_user TEXT NOT NULL, told TEXT NOT NULL, due_at FLOAT NOT NULL, turn INTEGER NOT NULL DEFAULT 0,
    outbox TEXT, tries INTEGER NOT NULL DEFAULT 0, post_at FLOAT NOT NULL DEFAULT 0, UNIQUE (channel, kind, name)
);
CREATE INDEX triage_watches_name ON triage_watches (kind, name);
