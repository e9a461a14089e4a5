"""How a process of the bot starts and ends."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from bot.config.settings import Settings
from bot.engine.pictures import load_matplotlib
from bot.engine.worker import Worker
from bot.routing.answerers import routes
from handlers.service.analyst_process import AnalystProcess

# Python's default of 5 ms lets a thread that is drawing keep the others, and any database lock they hold, waiting.
SWITCH_SECONDS = 0.001


def stop_signal() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


@contextmanager
def working(settings: Settings) -> Iterator[None]:
    sys.setswitchinterval(SWITCH_SECONDS)
    worker = Worker(settings, routes(), analyst=AnalystProcess())
    worker.start()
    threading.Thread(target=load_matplotlib, daemon=True).start()
    try:
        yield
    finally:
        worker.stop(settings.policy.limits.drain_seconds)


def leave(status: int) -> NoReturn:
    """Ends at once. Steps that outlasted the drain now belong to the next worker, and must not go on here."""
    logging.shutdown()
    os._exit(status)
