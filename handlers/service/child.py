"""Keeps a child process running. The worker and the analyst are both run this way.

The child's standard input is a socket, over which the parent hands it a `multiprocessing` connection for each call.
The child ends when that socket closes, and so never outlives the parent.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from typing import NoReturn

log = logging.getLogger("handlers.service")

RESTART_SECONDS = 1
READY = b"ready\n"
# By default glibc gives threads heaps of their own, and each keeps the room of the largest file that it has held.
FEW_ARENAS = {"MALLOC_ARENA_MAX": "2"}


class Child:
    """Runs `python -m module`, and starts it again whenever it dies, until `stopping` is set."""

    def __init__(self, name: str, module: str, stopping: threading.Event, arguments: Sequence[str] = ()) -> None:
        self.is_ready = False
        self._name = name
        # -P: a folder named "bot" or "handlers" in the working directory is not ours.
        self._command = [sys.executable, "-P", "-m", module, *arguments]
        self._stopping = stopping
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()
        # Both ends outlive each process, so a call that is made during a restart waits there for the next one.
        self._calls, self._input = Pipe()
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)
        self._supervisor.start()

    def connect(self) -> Connection:
        """A new connection to the child. It raises EOFError or OSError once the process that took it has died."""
        ours, theirs = Pipe()
        with theirs:
            send_handle(self._calls, theirs.fileno(), None)
        return ours

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        """Sends the signal, and waits for the process to end."""
        with self._starting:
            self._stopping.set()
            if self._process:
                self._process.send_signal(how)
        self._supervisor.join()
        self._input.close()

    def _supervise(self) -> None:
        while True:
            with self._starting:
                if self._stopping.is_set():
                    return
                self._process = process = subprocess.Popen(
                    self._command, stdin=self._input.fileno(), stdout=subprocess.PIPE, env=FEW_ARENAS | os.environ
                )
            with process:
                for line in process.stdout or ():
                    self.is_ready |= line == READY
            self.is_ready = False
            if not self._stopping.wait(RESTART_SECONDS):
                log.error("The %s ended with status %d and is being started again", self._name, process.wait())


def announce_ready() -> None:
    os.write(sys.stdout.fileno(), READY)


def serve_parent(answer: Callable[[Connection], None] = Connection.close) -> NoReturn:
    """In the child, gives each of the parent's connections a thread, and ends the process when the parent has gone."""
    calls = Connection(sys.stdin.fileno())
    with suppress(EOFError):
        while True:
            threading.Thread(target=answer, args=(Connection(recv_handle(calls)),), daemon=True).start()
    os._exit(1)
