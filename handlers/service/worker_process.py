"""The worker as a child of the web process, for `serve --role all`."""

import logging
import os
import subprocess
import sys
import threading

from bot.config.settings import load_settings
from bot.model.errors import TriageError
from handlers.logs import start_logging
from handlers.service.lifetime import leave, stop_signal, working

log = logging.getLogger("handlers.service")

RESTART_SECONDS = 1


class WorkerProcess:
    """Started again whenever it dies. The child writes a line once it is working, and ends when its input closes."""

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._ready = threading.Event()
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)

    def __enter__(self) -> "WorkerProcess":
        self._supervisor.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopping.set()
            if self._child:
                self._child.terminate()
        self._supervisor.join()

    def ready(self) -> bool:
        return self._ready.is_set()

    def _supervise(self) -> None:
        while True:
            with self._lock:
                if self._stopping.is_set():
                    return
                # -P: a folder named "bot" or "handlers" in the working directory is not ours.
                command = [sys.executable, "-P", "-m", __name__]
                self._child = child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            with child:
                if child.stdout and child.stdout.readline():
                    self._ready.set()
                status = child.wait()
            self._ready.clear()
            if not self._stopping.wait(RESTART_SECONDS):
                log.error("The worker ended with status %d and is being started again", status)


def _work_for_parent() -> None:
    settings, stopping = load_settings(os.environ), stop_signal()
    start_logging(settings.secrets)

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        leave(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        with working(settings):
            print("ready", flush=True)
            stopping.wait()
    except TriageError as error:
        log.error("%s", error)
        leave(1)
    leave(0)


if __name__ == "__main__":
    _work_for_parent()
