CREATE TABLE triage_cache (
    key TEXT PRIMARY KEY, value BYTEA NOT NULL, size BIGINT NOT NULL, stored FLOAT NOT NULL, expires FLOAT NOT NULL
);
CREATE INDEX triage_cache_stored ON triage_cache (stored, size);
CREATE TABLE triage_spending (budget TEXT NOT NULL, at FLOAT NOT NULL);
CREATE TABLE triage_sightings (
    signature TEXT, run_id TEXT, job TEXT NOT NULL, pull TEXT NOT NULL, url TEXT NOT NULL, at FLOAT NOT NULL,
    PRIMARY KEY (signature, run_id)
);
CREATE TABLE triage_answers (
    id TEXT PRIMARY KEY, question TEXT UNIQUE, shared_until FLOAT NOT NULL, at FLOAT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0, final INTEGER NOT NULL DEFAULT 0, report TEXT, error TEXT
);
CREATE TABLE triage_posts (marker TEXT PRIMARY KEY, at FLOAT NOT NULL, channel TEXT, ts TEXT);
CREATE TABLE triage_feedback (
    answer_id TEXT, slack_user TEXT, at FLOAT NOT NULL, report TEXT NOT NULL, PRIMARY KEY (answer_id, slack_user)
);
CREATE TABLE triage_retests (
    marker TEXT PRIMARY KEY, click_id TEXT NOT NULL, slack_user TEXT NOT NULL, pull TEXT NOT NULL,
    command TEXT NOT NULL, at FLOAT NOT NULL, url TEXT
);
CREATE TABLE triage_bugs (
    issue_id TEXT PRIMARY KEY, issue_key TEXT NOT NULL, follow_until FLOAT NOT NULL, at FLOAT NOT NULL,
    record TEXT NOT NULL
);
CREATE TABLE triage_places (name TEXT PRIMARY KEY, at FLOAT NOT NULL);
CREATE TABLE triage_workers (id TEXT PRIMARY KEY, at FLOAT NOT NULL);
