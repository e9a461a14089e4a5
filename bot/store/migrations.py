"""The schema, as the steps that build it. A released step is never changed: add one, and make it additive, because
replicas of the previous release keep running during an upgrade. The SQL must suit both SQLite and PostgreSQL,
unless a statement starts with "sqlite:" or "postgresql:".
"""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from sqlalchemy import Engine, text

from bot.model.errors import BadRequest

SCHEMA = Path(__file__).with_name("schema")


def _steps() -> list[str]:
    """A step is all the files whose names begin with its number."""
    files = sorted(SCHEMA.glob("*.sql"), key=lambda file: (int(file.name.partition("-")[0]), file.name))
    by_number = groupby(files, key=lambda file: file.name.partition("-")[0])
    return [re.sub(r"--.*", "", "".join(file.read_text("utf-8") for file in step)) for _, step in by_number]


MIGRATIONS: Sequence[str] = _steps()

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
                for statement in _statements(migration, engine.dialect.name):
                    run(statement)
                connection.execute(text("INSERT INTO triage_schema VALUES (:number)"), {"number": number})
        except BaseException:
            run("ROLLBACK")
            raise
        run("COMMIT")


def _statements(migration: str, dialect: str) -> list[str]:
    found = re.findall(r"\s*(?:(sqlite|postgresql):)?((?:[^;]|; END)+)", migration)
    return [statement for only, statement in found if statement.strip() and only in ("", dialect)]
