"""Finds the database that a question may read. With none, nothing of SQLAlchemy's is loaded."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from bot.clients.sources import Sources
from bot.model.errors import Unavailable

if TYPE_CHECKING:
    from bot.store.database import Database

log = logging.getLogger(__name__)


@contextmanager
def stored(sources: Sources, table: str = "triage_runs") -> Iterator["Database | None"]:
    """The bot's database or, on the command line, one that exists and has the table. Its faults become Unavailable."""
    if not (sources.database or _may_open(sources)):
        yield None
        return
    from sqlalchemy import inspect
    from sqlalchemy.exc import SQLAlchemyError

    from bot.store.database import Database

    try:
        if sources.database:
            yield sources.database
            return
        with closing(Database(sources.settings.database_url)) as database:
            yield database if inspect(database.engine).has_table(table) else None
    except SQLAlchemyError as error:
        log.info("Could not read %s: %s", table, type(error).__name__)
        raise Unavailable("The bot's database is not answering; try again in a few minutes.") from None


def _may_open(sources: Sources) -> bool:
    address = sources.settings.database_url
    if address.startswith("sqlite:///"):
        return Path(address.removeprefix("sqlite:///").partition("?")[0]).is_file()
    return not sources.offline
