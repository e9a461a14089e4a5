"""Total deadlines for an analysis and for each download, which a timeout on each read does not give.

requests, the Jira library and the Slack library all read through `http.client`, so `watch_responses` limits them
there, headers included. The limits are context variables: start threads with `copy_context().run`.
"""

import http.client
import io
import math
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

# A download may take as long as it needs while it keeps up this many bytes a second.
SLOWEST_RATE = 100_000


@dataclass
class Deadline:
    """`missed` is set once a call has been refused or cut off by it."""

    at: float
    missed: bool = False


_deadline: ContextVar[Deadline | None] = ContextVar("deadline", default=None)
_download_seconds: ContextVar[float | None] = ContextVar("download_seconds", default=None)


@contextmanager
def within(seconds: float) -> Iterator[Deadline]:
    """After `seconds`, every call to a service fails at once, so the code inside ends with what it has read."""
    token = _deadline.set(deadline := Deadline(time.monotonic() + seconds))
    try:
        yield deadline
    finally:
        _deadline.reset(token)


def seconds_left() -> float:
    deadline = _deadline.get()
    return deadline.at - time.monotonic() if deadline else math.inf


def note_missed() -> None:
    if deadline := _deadline.get():
        deadline.missed = True


@contextmanager
def watch_responses(seconds: float) -> Iterator[None]:
    """A response that is read inside times out when it falls `seconds` behind SLOWEST_RATE."""
    token = _download_seconds.set(seconds)
    try:
        yield
    finally:
        _download_seconds.reset(token)


class _TimedReader(io.RawIOBase):
    def __init__(self, connection: socket.socket, raw: io.RawIOBase, seconds: float) -> None:
        self._connection = connection
        self._raw = raw
        self._read_seconds = connection.gettimeout() or seconds
        self._slack = max(seconds, self._read_seconds)
        self._ends = time.monotonic() + self._slack

    def readinto(self, buffer: Any) -> int:
        left = min(self._ends - time.monotonic(), seconds_left(), self._read_seconds)
        if left <= 0:
            raise TimeoutError("timed out")
        self._connection.settimeout(left)
        count = self._raw.readinto(buffer) or 0
        self._ends = min(self._ends + count / SLOWEST_RATE, time.monotonic() + self._slack)
        return count

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._raw.fileno()

    def close(self) -> None:
        self._raw.close()
        super().close()


class _TimedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        if seconds := _download_seconds.get():
            self.fp = io.BufferedReader(_TimedReader(sock, self.fp.detach(), seconds))


http.client.HTTPConnection.response_class = _TimedResponse
