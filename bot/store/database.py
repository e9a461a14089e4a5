"""The connection to SQLite or PostgreSQL."""

import os
import socket
import sqlite3
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tenacity
from filelock import FileLock
from sqlalchemy import URL, Engine, NullPool, Row, create_engine, event, make_url, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from bot.config.connections import DEFAULT_CONNECTIONS
from bot.model.errors import BadRequest, Unavailable
from bot.store.migrations import migrate

# SQL, and the values with which to run it, once for each.
Statement = tuple[str, Sequence[Mapping[str, object]]]

PROBE_SECONDS = 3
# How far replicas' clocks may differ. A time stored further ahead was written by a clock that has since been set back.
SKEW_SECONDS = 60
# Holds the name that all of a replica's processes give PostgreSQL, by which `doctor` counts replicas.
REPLICA_VARIABLE = "CI_TRIAGE_REPLICA"
REPLICA_PREFIX = "ci-triage replica "

# SQLite's codes for a disk that is full, failing or read-only, and for a process that is out of files or memory.
_PASSING_CODES = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PROTOCOL,
)
# A managed PostgreSQL turns read-only when its disk is nearly full, and an old primary does after a failover.
_PASSING_STATES = ("25006", "58030")


class Database:
    """Every statement commits by itself, so a lock is never held while Python is busy with something else.

    `patience` is how many seconds a statement waits for a database that is away. `transactions` is for DBOS.
    On PostgreSQL it shares one pool of at most `connections` with `engine`.
    """

    def __init__(self, address: str, patience: float = 0, connections: int = DEFAULT_CONNECTIONS) -> None:
        try:
            url = make_url(address)
        except (ArgumentError, ValueError):
            raise BadRequest("DATABASE_URL cannot be read; write postgresql://user:password@host:5432/name.") from None
        self.file = Path(url.database or "").resolve() if url.drivername == "sqlite" else None
        url = url.set(database=str(self.file)) if self.file else url.set(drivername="postgresql+psycopg")
        self.url = url.render_as_string(hide_password=False)
        self.shown = str(self.file or f"PostgreSQL at {url.host or 'its socket'}")
        if self.file:
            self.transactions = _sqlite(url)
            self.engine = _sqlite(url, isolation_level="AUTOCOMMIT")
        else:
            self.transactions = _postgres(url, connections)
            self.engine = self.transactions.execution_options(isolation_level="AUTOCOMMIT")
        briefly = {"timeout": PROBE_SECONDS} if self.file else _postgres_arguments(PROBE_SECONDS)
        self._probe = create_engine(url, poolclass=NullPool, connect_args=briefly)
        self._probing = threading.Lock()
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_delay(patience),
            wait=tenacity.wait_random_exponential(multiplier=0.1, max=5),
            reraise=True,
        )

    def prepare(self) -> None:
        """Creates or upgrades the tables."""
        try:
            if self.file:
                self.file.parent.mkdir(parents=True, exist_ok=True)
                # Switching to WAL fails at once, without waiting, if another process is doing the same.
                with FileLock(f"{self.file}.setup-lock"), self.engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            migrate(self.engine)
        except (DBAPIError, OSError) as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise Unavailable(f"Cannot open the database ({self.shown}): {cause}; check DATABASE_URL.") from None

    def run(self, sql: str, **values: object) -> Sequence[Row[Any]]:
        def attempt() -> Sequence[Row[Any]]:
            with self.engine.connect() as connection:
                result = connection.execute(text(sql), values)
                return result.all() if result.returns_rows else []

        return self._retrying.copy()(attempt)

    def together(self, statements: Sequence[Statement]) -> None:
        """Runs them in one transaction."""

        def attempt() -> None:
            with self.transactions.begin() as connection:
                for sql, values in statements:
                    if values:
                        connection.execute(text(sql), values)

        if any(values for _, values in statements):
            self._retrying.copy()(attempt)

    def is_writable(self) -> bool:
        """Writes a row, on a connection of its own that waits only briefly for a lock."""
        if not self._probing.acquire(timeout=PROBE_SECONDS):
            return False
        try:
            with self._probe.begin() as connection:
                if not self.file:
                    connection.exec_driver_sql(f"SET LOCAL statement_timeout = '{PROBE_SECONDS}s'")
                sql = "INSERT INTO triage_probe VALUES (1, :now) ON CONFLICT (id) DO UPDATE SET at = :now"
                connection.execute(text(sql), {"now": time.time()})
        except DBAPIError:
            return False
        finally:
            self._probing.release()
        return True

    def close(self) -> None:
        self.engine.dispose()
        self.transactions.dispose()


def name_replica() -> None:
    """Call it before the replica starts its other processes."""
    os.environ[REPLICA_VARIABLE] = f"{REPLICA_PREFIX}{os.getpid()} {socket.gethostname()[-35:]}"


def _sqlite(url: URL, **options: str) -> Engine:
    """A transaction takes the write lock as it begins, as it does in an engine that DBOS makes itself."""
    arguments = {"timeout": 30, "isolation_level": "IMMEDIATE"}
    engine = create_engine(
        url, pool_size=8, max_overflow=8, pool_timeout=120, hide_parameters=True, connect_args=arguments, **options
    )
    event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA foreign_keys=ON"))
    event.listen(engine, "handle_error", _count_as_disconnect)
    return engine


def _postgres(url: URL, connections: int) -> Engine:
    engine = create_engine(
        url,
        pool_size=connections,
        max_overflow=0,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args=_postgres_arguments(5),
    )
    event.listen(engine, "connect", _set_up_session)
    event.listen(engine, "handle_error", _count_as_disconnect)
    return engine


def _postgres_arguments(seconds: int) -> dict[str, Any]:
    return {"connect_timeout": seconds, "application_name": os.environ.get(REPLICA_VARIABLE, "ci-triage")}


def _set_up_session(connection: Any, _record: object) -> None:
    # Or a worker that froze would keep its locks from the one that takes over.
    connection.execute("SET idle_in_transaction_session_timeout = '60s'")
    # A repeated query would otherwise get one plan for all values, and the one for rare words is slow for common ones.
    connection.execute("SET plan_cache_mode = force_custom_plan")
    connection.commit()


def _count_as_disconnect(context: ExceptionContext) -> None:
    """DBOS waits out a lost connection, but on any other error it abandons the workflow until the next start."""
    error = context.original_exception
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only say which operation failed
    if code in _PASSING_CODES or getattr(error, "sqlstate", None) in _PASSING_STATES:
        context.is_disconnect = True
        context.invalidate_pool_on_disconnect = not code


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, OperationalError | PoolTimeout) or getattr(error, "connection_invalidated", False)
