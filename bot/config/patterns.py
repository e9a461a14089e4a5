"""Searches with a team's own regular expressions, under a time limit.

Python's `re` holds the interpreter while it backtracks, and only a main thread can interrupt it. So the searches run
in a small process of their own, which is this file run as a script.
"""

import logging
import marshal
import re
import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

log = logging.getLogger(__name__)

# Processor time. A line that takes longer counts as not matching, and a search that does stops there.
LINE_SECONDS = 0.1
SEARCH_SECONDS = 0.5
# A pattern that has lost this much time to those limits is not tried for the rest of a minute.
MOST_LOST_SECONDS = 2
MINUTE = 60


class _Searcher:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: Popen[bytes] | None = None
        self._lost: dict[str, tuple[float, float]] = {}

    def first_match(self, pattern: str, lines: Sequence[str]) -> int | None:
        """The index of the first line in which the pattern was found in time. Searching that line again is safe."""
        with self._lock:
            since, lost = self._lost.get(pattern, (0, 0))
            if time.time() - since > MINUTE:
                since, lost = time.time(), 0
            if not lines or lost >= MOST_LOST_SECONDS:
                return None
            try:
                index, wasted = self._ask(pattern, lines)
            except (EOFError, OSError):  # the process was stopped
                self.close()
                index, wasted = self._ask(pattern, lines)
            if wasted:
                if not lost:
                    log.warning("The pattern %r is too slow, so some lines were not searched; simplify it.", pattern)
                self._lost[pattern] = since, lost + wasted
            return index

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()

    def _ask(self, pattern: str, lines: Sequence[str]) -> tuple[int | None, float]:
        if not self._process:
            import atexit
            from subprocess import PIPE, Popen

            command = [sys.executable, "-I", "-S", "-W", "ignore", __file__]
            self._process = Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True)
            atexit.register(self.close)
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(marshal.dumps((pattern, list(lines))))
        self._process.stdin.flush()
        index, wasted = marshal.load(self._process.stdout)
        return index, wasted


first_match = _Searcher().first_match


def _search(pattern: str, lines: Sequence[str]) -> tuple[int | None, float]:
    """Also gives the time lost to the limits."""
    search, started, wasted = re.compile(pattern).search, time.process_time(), 0.0
    for index, line in enumerate(lines):
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, LINE_SECONDS)
            found = search(line)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        except TimeoutError:
            found, wasted = None, wasted + LINE_SECONDS
        if found:
            return index, wasted
        if (spent := time.process_time() - started) > SEARCH_SECONDS:
            return None, spent
    return None, wasted


def _interrupt(*_: object) -> None:
    raise TimeoutError


def _serve() -> None:
    signal.signal(signal.SIGVTALRM, _interrupt)
    with suppress(EOFError):  # the bot has gone
        while True:
            sys.stdout.buffer.write(marshal.dumps(_search(*marshal.load(sys.stdin.buffer))))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
