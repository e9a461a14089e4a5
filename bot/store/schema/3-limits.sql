-- One row, which the readiness check writes.
CREATE TABLE triage_probe (id INTEGER PRIMARY KEY, at FLOAT NOT NULL);
