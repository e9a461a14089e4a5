CREATE TABLE triage_verdicts (place TEXT, answer_id TEXT, at FLOAT NOT NULL, PRIMARY KEY (place, answer_id));
-- The correction holds its failure, from which a release with another key version makes the key anew.
CREATE TABLE triage_corrections (
    answer_id TEXT, slack_user TEXT, at FLOAT NOT NULL, failure_key TEXT NOT NULL, key_version INTEGER NOT NULL,
    correction TEXT NOT NULL, replay TEXT, PRIMARY KEY (answer_id, slack_user)
);
CREATE INDEX triage_corrections_key ON triage_corrections (failure_key);
CREATE INDEX triage_corrections_version ON triage_corrections (key_version);
