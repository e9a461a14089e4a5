"""Analyses run in a child of the worker.

Parsing keeps the interpreter busy for seconds. Beside the workflows it would delay every post, and stretch the SQLite
transactions that an acknowledgement waits behind. A crash there also leaves the worker alive to tell the requester.
"""

import os
import signal
import threading

import msgspec

from bot.config.settings import load_settings
from bot.engine.analyst import Analyst
from bot.engine.question import Question
from bot.routing.answerers import routes
from bot.store.database import Database
from handlers.logs import request_id, start_logging
from handlers.service.child import Child, obey_parent, tell_parent

NICENESS = 10


class AnalystProcess:
    """Sends the child one order a line. The child writes the id of each as it ends, and lives as long as the worker."""

    def __init__(self) -> None:
        self._child = Child("analyst", __name__, threading.Event())

    def analyze(self, answer_id: str, question: Question) -> None:
        self._child.ask(msgspec.json.encode((answer_id, question)), answer_id)


def _serve_orders() -> None:
    for number in (signal.SIGTERM, signal.SIGINT):  # the worker is draining, and still needs us
        signal.signal(number, signal.SIG_IGN)
    os.nice(NICENESS)
    settings = load_settings(os.environ)
    start_logging(settings.secrets)
    analyst = Analyst(
        settings, Database(settings.database_url, patience=settings.policy.limits.delivery_seconds), routes()
    )

    def work(answer_id: str, question: Question) -> None:
        request_id.set(answer_id)
        try:
            analyst.analyze(answer_id, question)
        finally:
            tell_parent(answer_id)

    def take(order: bytes) -> None:
        threading.Thread(target=work, args=msgspec.json.decode(order, type=tuple[str, Question]), daemon=True).start()

    obey_parent(take)


if __name__ == "__main__":
    _serve_orders()
