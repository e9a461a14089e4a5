"""Keeps a child process running. The worker and the analyst are both run this way.

Parent and child exchange lines over the child's standard input and output. The child ends when its input closes, and
so never outlives the parent.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

log = logging.getLogger("handlers.service")

RESTART_SECONDS = 1

_telling = threading.Lock()


class Child:
    """Runs `python -m module`, and starts it again whenever it dies, until `stopping` is set."""

    def __init__(self, name: str, module: str, stopping: threading.Event) -> None:
        self._name = name
        # -P: a folder named "bot" or "handlers" in the working directory is not ours.
        self._command = [sys.executable, "-P", "-m", module]
        self._stopping = stopping
        self._process: subprocess.Popen[bytes] | None = None
        self._lines: dict[str, str] = {}
        self._changed = threading.Condition()
        self._writing = threading.Lock()
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)
        self._supervisor.start()

    def has_said(self, line: str) -> bool:
        """Whether the process that is running now has written this line."""
        return line in self._lines

    def ask(self, order: bytes, reply: str) -> str | None:
        """Sends a line once a process is running. Gives what it writes after the word `reply`, or None if it dies."""
        with self._changed:
            self._changed.wait_for(lambda: self._process)
            process = self._process
        assert process
        assert process.stdin
        with self._writing, suppress(BrokenPipeError, ValueError):  # ValueError: the pipe was closed at its death
            process.stdin.write(order + b"\n")
            process.stdin.flush()
        with self._changed:
            self._changed.wait_for(lambda: reply in self._lines or self._process is not process)
            return self._lines.pop(reply, None)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        """Sends the signal, and waits for the process to end."""
        with self._changed:
            self._stopping.set()
            if self._process:
                self._process.send_signal(how)
        self._supervisor.join()

    def _supervise(self) -> None:
        while True:
            with self._changed:
                if self._stopping.is_set():
                    return
                self._process = process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                self._changed.notify_all()
            with suppress(BrokenPipeError), process:
                for line in process.stdout or ():
                    if not line.endswith(b"\n"):  # it died while writing
                        break
                    word, _, rest = line.decode().strip().partition(" ")
                    with self._changed:
                        self._lines[word] = rest
                        self._changed.notify_all()
            with self._changed:
                self._process, self._lines = None, {}
                self._changed.notify_all()
            if not self._stopping.wait(RESTART_SECONDS):
                log.error("The %s ended with status %d and is being started again", self._name, process.wait())


def tell_parent(line: str) -> None:
    with _telling:
        sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()


def obey_parent(take: Callable[[bytes], None] = lambda _order: None) -> NoReturn:
    """In the child, passes each of the parent's lines to `take`, and ends the process when the parent has gone."""
    # Not sys.stdin, whose lock a blocked thread would hold while the interpreter shuts down.
    for order in os.fdopen(sys.stdin.fileno(), "rb", closefd=False):
        take(order)
    os._exit(1)
