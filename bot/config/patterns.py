"""Searches with a team's own regular expressions, under a time limit.

Patterns are written for Python's `re`, which cannot be stopped while it backtracks. They run on `regex`, which can.
"""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from functools import cache

import regex

log = logging.getLogger(__name__)

# Processor time. A line that takes longer counts as not matching, and a search that does stops there.
LINE_SECONDS = 0.1
SEARCH_SECONDS = 0.5
# A pattern that has lost this much time to those limits is not tried for the rest of a minute.
MOST_LOST_SECONDS = 2
MINUTE = 60

# To `re` these are text. `regex` would take the brace of "/pods/{id}" for fuzzy matching, and "[:" for a POSIX class.
_TEXT_IN_RE = re.compile(r"\\N\{|\\.|(?P<sign>\{(?![0-9]*,?[0-9]*\})|(?<=\[):)", re.DOTALL)

# By pattern: when its minute began, and the seconds lost since.
_lost: dict[str, tuple[float, float]] = {}


def matches(pattern: str, lines: Iterable[str]) -> Iterator[regex.Match[str]]:
    """The pattern's first match in each line that has one, as far as the time limits allow."""
    if _lost_this_minute(pattern) >= MOST_LOST_SECONDS:
        return
    search, started, counted = _compiled(pattern).search, time.thread_time(), 0.0
    for line in lines:
        try:
            # The timeout counts the whole process's time, so other threads must not run meanwhile.
            if match := search(line, timeout=LINE_SECONDS, concurrent=False):
                yield match
        except TimeoutError:
            counted += LINE_SECONDS
            _note_lost(pattern, LINE_SECONDS)
        if (spent := time.thread_time() - started) > SEARCH_SECONDS:
            _note_lost(pattern, max(0, spent - counted))
            return


def first_match(pattern: str, lines: Iterable[str]) -> regex.Match[str] | None:
    return next(matches(pattern, lines), None)


@cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    escaped = _TEXT_IN_RE.sub(lambda found: "\\" + found[0] if found["sign"] else found[0], pattern)
    return regex.compile(escaped, regex.VERSION0)


def _lost_this_minute(pattern: str) -> float:
    since, lost = _lost.get(pattern, (0, 0))
    return lost if time.time() - since <= MINUTE else 0


def _note_lost(pattern: str, seconds: float) -> None:
    if lost := _lost_this_minute(pattern):
        _lost[pattern] = _lost[pattern][0], lost + seconds
    else:
        log.warning("The pattern %r is too slow, so some lines were not searched; simplify it.", pattern)
        _lost[pattern] = time.time(), seconds
