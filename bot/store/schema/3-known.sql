-- "seen" holds the failure itself, from which a newer key version makes the key again.
CREATE TABLE triage_known (
    failure_key TEXT, bug TEXT, key_version INTEGER NOT NULL, seen TEXT NOT NULL, source TEXT NOT NULL,
    added_by TEXT NOT NULL, added_at FLOAT NOT NULL, seen_at FLOAT NOT NULL, PRIMARY KEY (failure_key, bug)
);
CREATE TABLE triage_known_bugs (bug TEXT PRIMARY KEY, state TEXT NOT NULL, checked_at FLOAT NOT NULL);
CREATE TABLE triage_bug_drafts (id TEXT PRIMARY KEY, draft TEXT NOT NULL, at FLOAT NOT NULL);
CREATE TABLE triage_filings (
    marker TEXT PRIMARY KEY, cause TEXT NOT NULL, sent_at FLOAT NOT NULL DEFAULT 0,
    click_id TEXT NOT NULL DEFAULT '', slack_user TEXT NOT NULL DEFAULT '', bug TEXT
);
