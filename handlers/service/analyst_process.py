"""Analyses run in a child of the worker.

Parsing keeps the interpreter busy for seconds. Beside the workflows it would delay every post, and stretch the SQLite
transactions that an acknowledgement waits behind. A crash there also leaves the worker alive to tell the requester.
The index's feed has a second child, so that no question waits for the interpreter while it parses.
"""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar, cast

from sqlalchemy.exc import DBAPIError

from bot.config.connections import pools
from bot.config.settings import load_settings
from bot.engine.analyst import Analyst
from bot.engine.question import Question
from bot.model.errors import TriageError, Unavailable
from bot.routing.answerers import routes
from bot.store.database import Database
from handlers.logs import current_request, request_id, start_logging
from handlers.service.child import Child, serve_parent

T = TypeVar("T")
log = logging.getLogger("handlers.service")

NICENESS, INDEXER_NICENESS = 10, 19
INDEXER = "indexer"


class AnalystProcess:
    """Calls the methods of an Analyst in the child, which lives as long as the worker."""

    def __init__(self) -> None:
        self._child = Child("analyst", __name__, threading.Event())
        self._indexer: Child | None = None
        self._starting = threading.Lock()

    def analyze(self, answer_id: str, question: Question, waited: float = 0) -> None:
        with suppress(TriageError):  # the caller finds no final answer, and counts the attempt
            self._ask("analyze", answer_id, question, waited)

    def glance(self, answer_id: str, question: Question) -> None:
        with suppress(TriageError):
            self._ask("glance", answer_id, question)

    def call(self, function: Callable[..., T], *arguments: object, seconds: float | None = None) -> T:
        return cast(T, self._ask("call", function, *arguments, seconds=seconds))

    def call_in_background(self, function: Callable[..., T], *arguments: object, seconds: float) -> T:
        with self._starting:
            self._indexer = self._indexer or Child(INDEXER, __name__, threading.Event(), [INDEXER])
        return cast(T, self._ask("call_in_background", function, *arguments, child=self._indexer, seconds=seconds))

    def stop(self) -> None:
        for child in filter(None, (self._child, self._indexer)):
            child.stop(signal.SIGKILL)

    def _ask(self, method: str, *arguments: object, child: Child | None = None, **options: object) -> object:
        try:
            with (child or self._child).connect() as connection:
                connection.send((current_request(), method, arguments, options))
                outcome = connection.recv()
        except (EOFError, OSError):
            raise Unavailable("The bot's analyses were restarted; try again in a minute.") from None
        if isinstance(outcome, TriageError):
            raise outcome
        return outcome


def _answer(analyst: Analyst, connection: Connection) -> None:
    with connection:
        try:
            request, method, arguments, options = connection.recv()
            request_id.set(request)
            connection.send(getattr(analyst, method)(*arguments, **options))
        except TriageError as error:
            connection.send(error)
        except Exception:
            log.exception("The analyst failed")
            fault = f"The bot hit a fault of its own. Tell its operator (request {request_id.get()})."
            connection.send(TriageError(fault))


def _serve_calls() -> None:
    for number in (signal.SIGTERM, signal.SIGINT):  # the worker is draining, and still needs us
        signal.signal(number, signal.SIG_IGN)
    is_indexer = INDEXER in sys.argv[1:]
    os.nice(INDEXER_NICENESS if is_indexer else NICENESS)
    settings = load_settings(os.environ)
    start_logging(settings.secrets)
    patience, connections = settings.policy.limits.delivery_seconds, pools(settings.database_connections).analyst
    database = Database(settings.database_url, patience, connections)
    # Taken now, since a server that is short of connections has none to give once the other pools have filled.
    if not is_indexer:
        with suppress(DBAPIError):
            database.engine.connect().close()
    analyst = Analyst(settings, database, routes())
    serve_parent(lambda connection: _answer(analyst, connection))


if __name__ == "__main__":
    _serve_calls()
