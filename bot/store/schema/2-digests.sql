CREATE TABLE triage_digests (
    id TEXT PRIMARY KEY, subscription TEXT, ledger TEXT, last_date TEXT NOT NULL DEFAULT '',
    snoozed_until FLOAT NOT NULL DEFAULT 0, paused TEXT NOT NULL DEFAULT '', failing_since FLOAT NOT NULL DEFAULT 0
);
