"""The worker as a child of the web process, for `serve --role all`."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bot.config.settings import load_settings
from bot.model.errors import TriageError
from handlers.logs import start_logging
from handlers.service.child import Child, announce_ready, serve_parent
from handlers.service.lifetime import leave, stop_signal, working

log = logging.getLogger("handlers.service")


@contextmanager
def worker_process(stopping: threading.Event) -> Iterator[Callable[[], bool]]:
    """Runs the worker, and gives a function that says whether it is working."""
    child = Child("worker", __name__, stopping)
    try:
        yield lambda: child.is_ready
    finally:
        child.stop()


def _work_for_parent() -> None:
    settings, stopping = load_settings(os.environ), stop_signal()
    start_logging(settings.secrets)
    threading.Thread(target=serve_parent, daemon=True).start()
    try:
        with working(settings):
            announce_ready()
            stopping.wait()
    except TriageError as error:
        log.error("%s", error)
        leave(1)
    leave(0)


if __name__ == "__main__":
    _work_for_parent()
