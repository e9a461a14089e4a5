"""The connection to SQLite or PostgreSQL."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tenacity
from filelock import FileLock
from sqlalchemy import NullPool, Row, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from bot.model.errors import BadRequest, Unavailable
from bot.store.migrations import migrate

PROBE_SECONDS = 3
# How far replicas' clocks may differ. A time stored further ahead was written by a clock that has since been set back.
SKEW_SECONDS = 60


class Database:
    """Every statement commits by itself, so a lock is never held while Python is busy with something else.

    `patience` is how many seconds a statement waits for a database that is away.
    """

    def __init__(self, address: str, patience: float = 0) -> None:
        try:
            url = make_url(address)
        except (ArgumentError, ValueError):
            raise BadRequest("DATABASE_URL cannot be read; write postgresql://user:password@host:5432/name.") from None
        self.file = Path(url.database or "").resolve() if url.drivername == "sqlite" else None
        url = url.set(database=str(self.file)) if self.file else url.set(drivername="postgresql+psycopg")
        self.url = url.render_as_string(hide_password=False)
        self.shown = str(self.file or f"PostgreSQL at {url.host or 'its socket'}")
        self.engine = create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            pool_size=8,
            max_overflow=8,
            pool_timeout=120,
            pool_pre_ping=not self.file,
            hide_parameters=True,
            connect_args={"timeout": 30} if self.file else {"connect_timeout": 5},
        )
        self._probe = create_engine(
            url, poolclass=NullPool, connect_args={"timeout" if self.file else "connect_timeout": PROBE_SECONDS}
        )
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(OperationalError),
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

    def is_writable(self) -> bool:
        """Writes a row, on a connection of its own that waits only briefly for a lock."""
        try:
            with self._probe.begin() as connection:
                if not self.file:
                    connection.exec_driver_sql(f"SET LOCAL statement_timeout = '{PROBE_SECONDS}s'")
                sql = "INSERT INTO triage_probe VALUES (1, :now) ON CONFLICT (id) DO UPDATE SET at = :now"
                connection.execute(text(sql), {"now": time.time()})
        except DBAPIError:
            return False
        return True

    def close(self) -> None:
        self.engine.dispose()
