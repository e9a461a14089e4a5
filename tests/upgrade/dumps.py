"""Loads what a release left behind: its database, and what Slack and Jira held."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

from dbos import DBOS
from sqlalchemy import Boolean, MetaData, Table

from bot.store.migrations import MIGRATIONS, migrate

HERE = Path(__file__).parent
ENGINE_TABLES = ("workflow_status", "workflow_input", "workflow_output", "operation_outputs")


def read_dump(release):
    released = sqlite3.connect(":memory:")
    released.executescript((HERE / f"{release}.sql").read_text())
    released.row_factory = sqlite3.Row
    return released


def workflows(released, status):
    return {row["name"] for row in released.execute("SELECT name FROM workflow_status WHERE status = ?", [status])}


def load(released, database):
    """The dump itself on SQLite, and its rows in its own schema on PostgreSQL."""
    if database.file:
        with closing(sqlite3.connect(database.file)) as file:
            released.backup(file)
        return
    migrate(database.engine, MIGRATIONS[: released.execute("SELECT MAX(version) FROM triage_schema").fetchone()[0]])
    DBOS.migrate(database.url)
    ours = released.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'triage%'").fetchall()
    with database.engine.connect() as connection:
        for name in (*ENGINE_TABLES, *(row["name"] for row in ours if row["name"] != "triage_schema")):
            table = Table(name, MetaData(), schema="dbos" if name in ENGINE_TABLES else None, autoload_with=connection)
            flags = {column.name for column in table.columns if isinstance(column.type, Boolean)}
            for row in released.execute(f"SELECT * FROM {name}"):
                values = {k: bool(v) if k in flags else v for k, v in dict(row).items() if v is not None}
                connection.execute(table.insert().values({k: v for k, v in values.items() if k in table.columns}))


def restore_services(release, slack, jira):
    outside = json.loads((HERE / f"{release}.json").read_text())
    slack.messages, jira.issues, jira.comments = outside["messages"], outside["issues"], outside["comments"]
    slack._serial, jira._ids = count(1000), count(20_000)
