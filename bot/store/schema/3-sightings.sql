-- Takes over from triage_sightings, which has no failure to word or to key again. That table cannot gain a column,
-- because the first release inserts into it by position.
CREATE TABLE triage_failures_seen (
    key TEXT, run_id TEXT, key_version INTEGER NOT NULL, at FLOAT NOT NULL, record TEXT NOT NULL,
    PRIMARY KEY (key, run_id)
);
CREATE INDEX triage_failures_seen_at ON triage_failures_seen (at);
