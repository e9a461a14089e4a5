-- What was asked, for the answers that `copy-database` brought. Any other answer's question is in the work queue.
CREATE TABLE triage_questions (
    answer_id TEXT PRIMARY KEY REFERENCES triage_answers (id) ON DELETE CASCADE, question TEXT NOT NULL
);
