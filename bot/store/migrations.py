"""The schema, as the steps that build it. A released step is never changed: add one, and make it additive, because
replicas of the previous release keep running during an upgrade. The SQL must suit both SQLite and PostgreSQL.
"""

from collections.abc import Sequence

from sqlalchemy import Engine, text

from bot.model.errors import BadRequest

_CORE = """
CREATE TABLE triage_cache (
    key TEXT PRIMARY KEY, value BYTEA NOT NULL, size BIGINT NOT NULL, stored FLOAT NOT NULL, expires FLOAT NOT NULL
);
CREATE INDEX triage_cache_stored ON triage_cache (stored, size);
CREATE TABLE triage_spending (budget TEXT NOT NULL, at FLOAT NOT NULL);
CREATE TABLE triage_sightings (
    signature TEXT, run_id TEXT, job TEXT NOT NULL, pull TEXT NOT NULL, url TEXT NOT NULL, at FLOAT NOT NULL,
    PRIMARY KEY (signature, run_id)
);
CREATE TABLE triage_answers (
    id TEXT PRIMARY KEY, question TEXT UNIQUE, shared_until FLOAT NOT NULL, at FLOAT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0, final INTEGER NOT NULL DEFAULT 0, report TEXT, error TEXT
);
CREATE TABLE triage_posts (marker TEXT PRIMARY KEY, at FLOAT NOT NULL, channel TEXT, ts TEXT);
CREATE TABLE triage_feedback (
    answer_id TEXT, slack_user TEXT, at FLOAT NOT NULL, report TEXT NOT NULL, PRIMARY KEY (answer_id, slack_user)
);
CREATE TABLE triage_retests (
    marker TEXT PRIMARY KEY, click_id TEXT NOT NULL, slack_user TEXT NOT NULL, pull TEXT NOT NULL,
    command TEXT NOT NULL, at FLOAT NOT NULL, url TEXT
);
CREATE TABLE triage_bugs (
    issue_id TEXT PRIMARY KEY, issue_key TEXT NOT NULL, follow_until FLOAT NOT NULL, at FLOAT NOT NULL,
    record TEXT NOT NULL
);
CREATE TABLE triage_places (name TEXT PRIMARY KEY, at FLOAT NOT NULL);
CREATE TABLE triage_workers (id TEXT PRIMARY KEY, at FLOAT NOT NULL)
"""

_DIGESTS = """
CREATE TABLE triage_digests (
    id TEXT PRIMARY KEY, subscription TEXT, ledger TEXT, last_date TEXT NOT NULL DEFAULT '',
    snoozed_until FLOAT NOT NULL DEFAULT 0, paused TEXT NOT NULL DEFAULT '', failing_since FLOAT NOT NULL DEFAULT 0
)
"""

# NULL beside an error marks a row that the first release wrote.
_TYPED_OUTAGES = "ALTER TABLE triage_answers ADD COLUMN outage INTEGER"

MIGRATIONS: Sequence[str] = (_CORE, _DIGESTS, _TYPED_OUTAGES)

_ADVISORY_LOCK = 0x7472_6961_6765


def migrate(engine: Engine, migrations: Sequence[str] = MIGRATIONS) -> None:
    """Applies the missing steps, all or none. Replicas that start together take turns."""
    with engine.connect() as connection:
        run = connection.exec_driver_sql
        if engine.dialect.name == "sqlite":
            run("BEGIN IMMEDIATE")
        else:
            run("BEGIN")
            run(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
        try:
            run("CREATE TABLE IF NOT EXISTS triage_schema (version INTEGER PRIMARY KEY)")
            version = run("SELECT COALESCE(MAX(version), 0) FROM triage_schema").scalar_one()
            if version > len(migrations):
                raise BadRequest(
                    f"The database has schema version {version}, and this release knows only {len(migrations)}; "
                    "run the newer release."
                )
            for number, migration in enumerate(migrations[version:], version + 1):
                for statement in migration.split(";"):
                    run(statement)
                connection.execute(text("INSERT INTO triage_schema VALUES (:number)"), {"number": number})
        except BaseException:
            run("ROLLBACK")
            raise
        run("COMMIT")
