CREATE TABLE triage_digest_mutes (feed TEXT NOT NULL, regression TEXT NOT NULL, PRIMARY KEY (feed, regression));
-- Each digest as it was posted, for its buttons.
CREATE TABLE triage_digest_posts (id TEXT PRIMARY KEY, posted TEXT NOT NULL, at FLOAT NOT NULL);
