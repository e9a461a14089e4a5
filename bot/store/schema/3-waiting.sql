-- Jira issues that could not be looked at, because Jira was down or refused the bot's token.
CREATE TABLE triage_waiting_looks (issue TEXT PRIMARY KEY, daily INTEGER NOT NULL, since FLOAT NOT NULL);
