"""Analyses run in a child of the worker.

Parsing keeps the interpreter busy for seconds. Beside the workflows it would delay every post, and stretch the SQLite
transactions that an acknowledgement waits behind. A crash there also leaves the worker alive to tell the requester.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import msgspec

from bot.config.settings import load_settings
from bot.engine.analyst import Analyst
from bot.engine.question import Question
from bot.routing.answerers import routes
from bot.store.database import Database
from handlers.logs import request_id, start_logging

NICENESS = 10


class _Child:
    """Is sent one order a line, and answers with the id of each as it ends."""

    def __init__(self) -> None:
        # -P: a folder named "bot" or "handlers" in the working directory is not ours.
        command = [sys.executable, "-P", "-m", __name__]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.alive = True
        self._done: set[str] = set()
        self._changed = threading.Condition()
        self._writing = threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()

    def analyze(self, answer_id: str, question: Question) -> None:
        assert self.process.stdin
        with self._writing, suppress(BrokenPipeError):
            self.process.stdin.write(msgspec.json.encode((answer_id, question)) + b"\n")
            self.process.stdin.flush()
        with self._changed:
            self._changed.wait_for(lambda: answer_id in self._done or not self.alive)
            self._done.discard(answer_id)

    def _listen(self) -> None:
        for line in self.process.stdout or ():
            with self._changed:
                self._done.add(line.decode().strip())
                self._changed.notify_all()
        self.process.wait()
        with self._changed:
            self.alive = False
            self._changed.notify_all()


class AnalystProcess:
    """Started again when it is next needed. It ends when its input closes, and so never outlives the worker."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child = _Child()

    def analyze(self, answer_id: str, question: Question) -> None:
        with self._lock:
            if not self._child.alive:
                self._child = _Child()
            child = self._child
        child.analyze(answer_id, question)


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
            os.write(sys.stdout.fileno(), f"{answer_id}\n".encode())

    for line in sys.stdin.buffer:
        threading.Thread(target=work, args=msgspec.json.decode(line, type=tuple[str, Question]), daemon=True).start()
    os._exit(0)


if __name__ == "__main__":
    _serve_orders()
