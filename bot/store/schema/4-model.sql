-- How many calls the second reader has had on each UTC day.
CREATE TABLE triage_model_calls (day INTEGER PRIMARY KEY, calls INTEGER NOT NULL, at FLOAT NOT NULL);
