"""Copies what the bot has stored from a SQLite file to PostgreSQL, in one transaction."""

import hashlib
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from sqlalchemy import Connection, MetaData, Table, func, inspect, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DBAPIError

from bot.model.errors import BadRequest, Missing, Unreadable
from bot.store.database import Database
from bot.text.wording import counted, listed

# The engine's tables have other names, and hold only work.
PREFIX = "triage_"
# These describe one database, or fill again by themselves. Every other table is copied.
NOT_COPIED = ("triage_schema", "triage_cache", "triage_probe", "triage_workers")
BATCH = 200

_FINISHED = "'SUCCESS', 'ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'"


class CopiedTable(NamedTuple):
    """Of its `rows`, those that were not `added` were there already."""

    name: str
    rows: int
    added: int


def copy_database(
    file: Path, target: Database, salvage: Callable[[Database], None], force: bool = False, merge: bool = False
) -> list[CopiedTable]:
    """`force` copies a file that is in use or has unfinished work. With `merge`, the target's own rows stay and win.

    `salvage` gets a snapshot of the file, and moves what is still needed from the engine's tables to ours.
    """
    if target.file:
        raise BadRequest("Set DATABASE_URL to the PostgreSQL database to copy to.")
    if not file.is_file():
        raise Missing(f"There is no database at {file}.")
    with _worker_kept_out(file, force), _snapshot(file, salvage) as source:
        if (unfinished := _unfinished(source)) and not force:
            raise BadRequest(
                f"{file.name} has {counted(unfinished, 'unfinished request')}, which would not be copied. "
                "Run the bot on it until its queues are empty, or give --force to drop them."
            )
        target.prepare()
        try:
            with target.transactions.begin() as writing:
                return _copy(source, writing, merge)
        except DBAPIError as error:
            cause = str(error.orig).splitlines()[0]
            raise Unreadable(f"Nothing was copied to {target.shown}: {cause}.") from None


@contextmanager
def _worker_kept_out(file: Path, force: bool) -> Iterator[None]:
    lock = FileLock(f"{file.resolve()}.worker-lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if not force:
            raise BadRequest(
                f"A worker is using {file.name}. Stop the bot first, or give --force to lose what it does from now on."
            ) from None
    except OSError:  # a read-only backup has no worker
        pass
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _snapshot(file: Path, salvage: Callable[[Database], None]) -> Iterator[Connection]:
    """A copy as of one moment, upgraded to this release's schema. The file itself is left as it is."""
    with tempfile.TemporaryDirectory(prefix="ci-triage-") as scratch:
        path = Path(scratch, "snapshot.sqlite")
        try:
            with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as original:
                original.execute("SELECT version FROM triage_schema")
                with closing(sqlite3.connect(path)) as copied:
                    original.backup(copied)
        except sqlite3.Error as error:
            raise Unreadable(f"Cannot read {file.name} as a ci-triage database: {error}.") from None
        with closing(Database(f"sqlite:///{path}")) as database:
            database.prepare()
            salvage(database)
            with database.engine.connect() as connection:
                yield connection


def _unfinished(source: Connection) -> int:
    if not inspect(source).has_table("workflow_status"):
        return 0
    sql = f"SELECT COUNT(*) FROM workflow_status WHERE status NOT IN ({_FINISHED})"
    return int(source.exec_driver_sql(sql).scalar_one())


def _copy(source: Connection, target: Connection, merge: bool) -> list[CopiedTable]:
    names = {name for name in inspect(source).get_table_names() if name.startswith(PREFIX)} - set(NOT_COPIED)
    schema = MetaData()
    schema.reflect(target, only=lambda name, _: name in names)
    if unknown := sorted(names - schema.tables.keys()):
        raise BadRequest(f"Nothing was copied: this release does not know {listed(unknown)}; run the newer release.")
    return [_copy_table(table, source, target, merge) for table in schema.sorted_tables]


def _copy_table(table: Table, source: Connection, target: Connection, merge: bool) -> CopiedTable:
    target.exec_driver_sql(f'LOCK TABLE "{table.name}" IN EXCLUSIVE MODE')
    present = Counter(map(_digest, _rows(table, target)))
    before = present.total()

    def absent() -> Iterator[dict[str, Any]]:
        for row in _rows(table, source):
            if present[digest := _digest(row)]:
                present[digest] -= 1
            else:
                yield row

    rows = absent()
    while batch := list(islice(rows, BATCH)):
        target.execute(insert(table).on_conflict_do_nothing(), batch)
    if present.total() and not merge:
        raise BadRequest(
            f"Nothing was copied: the PostgreSQL database already has other data, in {table.name}. "
            "Use an empty database, or give --merge to add only what it lacks."
        )
    count = select(func.count()).select_from(table)
    return CopiedTable(table.name, source.execute(count).scalar_one(), target.execute(count).scalar_one() - before)


def _rows(table: Table, connection: Connection) -> Iterator[dict[str, Any]]:
    """PostgreSQL computes its column for searching itself, and its text cannot hold a NUL."""
    columns = [column for column in table.columns if not column.computed]
    with connection.execute(select(*columns).execution_options(yield_per=BATCH)) as result:
        for row in result.mappings():
            yield {name: value.replace("\0", "") if isinstance(value, str) else value for name, value in row.items()}


def _digest(row: dict[str, Any]) -> bytes:
    return hashlib.sha256(repr(list(row.values())).encode()).digest()
