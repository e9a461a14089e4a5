-- NULL beside an error marks a row that the first release wrote.
ALTER TABLE triage_answers ADD COLUMN outage INTEGER;
