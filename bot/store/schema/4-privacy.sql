-- Slack conversations whose own words later verdicts may repeat there, and when the last were stored.
CREATE TABLE triage_conversations (channel TEXT PRIMARY KEY, at FLOAT NOT NULL);
