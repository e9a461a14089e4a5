-- "id" sorts by when the run began. "is_listed" is 0 for a run that the bot only met while answering a question.
-- "due_at" is set while a failed run waits to be read, and "reader" while somebody is reading it.
CREATE TABLE triage_runs (
    id BIGINT PRIMARY KEY, job TEXT NOT NULL, run_id TEXT NOT NULL, url TEXT NOT NULL, state TEXT NOT NULL,
    started FLOAT NOT NULL, finished FLOAT NOT NULL, repo TEXT NOT NULL, pull TEXT NOT NULL, sha TEXT NOT NULL,
    is_listed INTEGER NOT NULL, is_read INTEGER NOT NULL DEFAULT 0, required_as TEXT NOT NULL DEFAULT '',
    due_at FLOAT, tries INTEGER NOT NULL DEFAULT 0, reader TEXT
);
CREATE INDEX triage_runs_job ON triage_runs (job, id, state);
CREATE INDEX triage_runs_pull ON triage_runs (pull, job, id);
CREATE INDEX triage_runs_repo ON triage_runs (repo, id, state, is_listed);
CREATE INDEX triage_runs_due ON triage_runs (id) WHERE due_at IS NOT NULL;

-- Takes over from triage_failures_seen. It repeats the run's job, PR and length so that counting needs no join.
-- "is_indexed" is 1 if the feed read it, and 0 if it came from a question.
CREATE TABLE triage_run_failures (
    key TEXT, run BIGINT, role TEXT NOT NULL, key_version INTEGER NOT NULL, is_indexed INTEGER NOT NULL,
    job TEXT NOT NULL, repo TEXT NOT NULL, pull TEXT NOT NULL, seconds FLOAT NOT NULL, component TEXT NOT NULL,
    failure TEXT NOT NULL, PRIMARY KEY (key, run)
);
CREATE INDEX triage_run_failures_run ON triage_run_failures (run);
-- Counting one key's runs then reads no failure's text.
CREATE INDEX triage_run_failures_key ON triage_run_failures (key, run, repo, pull, is_indexed);
CREATE INDEX triage_run_failures_version ON triage_run_failures (key_version);
-- Each has all that ranking the causes of a stretch of time needs, so that the failures' text is not read.
CREATE INDEX triage_causes ON triage_run_failures (run, key, pull, job, seconds, role, is_indexed)
    WHERE role = 'lead' AND is_indexed = 1;
CREATE INDEX triage_causes_repo ON triage_run_failures (repo, run, key, pull, job, seconds, role, is_indexed)
    WHERE role = 'lead' AND is_indexed = 1;
CREATE INDEX triage_causes_job ON triage_run_failures (job, run, key, pull, seconds, role, is_indexed)
    WHERE role = 'lead' AND is_indexed = 1;
CREATE INDEX triage_causes_component ON triage_run_failures (component, run, key, pull, job, seconds, role, is_indexed)
    WHERE role = 'lead' AND is_indexed = 1;

-- "excerpt" is empty for a run that came from a question, since its repository may be private.
CREATE TABLE triage_run_texts (run BIGINT PRIMARY KEY, excerpt TEXT NOT NULL, diagnosis TEXT NOT NULL);
sqlite: CREATE VIRTUAL TABLE run_words USING fts5(excerpt, content='triage_run_texts', content_rowid='run');
sqlite: CREATE TRIGGER run_words_added AFTER INSERT ON triage_run_texts
    BEGIN INSERT INTO run_words (rowid, excerpt) VALUES (new.run, new.excerpt); END;
sqlite: CREATE TRIGGER run_words_removed AFTER DELETE ON triage_run_texts
    BEGIN INSERT INTO run_words (run_words, rowid, excerpt) VALUES ('delete', old.run, old.excerpt); END;
-- PostgreSQL would keep a path or a host name as one word, where SQLite and people see several.
postgresql: ALTER TABLE triage_run_texts ADD COLUMN words TSVECTOR
    GENERATED ALWAYS AS (to_tsvector('simple', regexp_replace(excerpt, '[^[:alnum:]]+', ' ', 'g'))) STORED;
postgresql: ALTER TABLE triage_run_texts ALTER COLUMN words SET STORAGE MAIN;
postgresql: CREATE INDEX triage_run_texts_words ON triage_run_texts USING GIN (words);

CREATE TABLE triage_advice (run BIGINT PRIMARY KEY, action TEXT NOT NULL);

-- One row for each name in [index] and each watched one. Its runs are complete up to "listed_at". "round_at" is when
-- the bucket's listings were last begun, and "tried_at" when the feed last turned to it.
CREATE TABLE triage_feeds (
    scope TEXT PRIMARY KEY, since FLOAT NOT NULL, listed_at FLOAT NOT NULL DEFAULT 0, round_at FLOAT NOT NULL DEFAULT 0,
    tried_at FLOAT NOT NULL DEFAULT 0, trouble TEXT NOT NULL DEFAULT ''
);
-- While "list_from" is set, the job's runs from that time up to the id "list_before" are still to be listed.
CREATE TABLE triage_feed_jobs (
    job TEXT, scope TEXT, bucket TEXT NOT NULL, folder TEXT NOT NULL, list_from FLOAT,
    list_before TEXT NOT NULL DEFAULT '', has_history INTEGER NOT NULL DEFAULT 0, at FLOAT NOT NULL,
    PRIMARY KEY (job, scope)
);
CREATE TABLE triage_feed_days (day INTEGER PRIMARY KEY, requests BIGINT NOT NULL, bytes BIGINT NOT NULL, at FLOAT NOT NULL);
