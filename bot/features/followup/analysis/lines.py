"""Finds a quoted line again in the text that it came from."""

import re

from bot.text.cleaning import printable

LINES_BEFORE = 7
LINES_AFTER = 4
# A quote has lost its timestamp, and may be cut or joined from two lines.
LEAST_SHARE_OF_WORDS = 0.6


def lines_around(quoted: str, text: str) -> tuple[str, ...]:
    """The last line that is most like the quote, with its neighbors. Empty if none is much like it."""
    wanted, lines = _words(quoted), [line.rstrip() for line in printable(text).split("\n") if line.strip()]
    shared, at = max(((len(wanted & _words(line)), at) for at, line in enumerate(lines)), default=(0, 0))
    if not shared or shared < LEAST_SHARE_OF_WORDS * len(wanted):
        return ()
    return tuple(lines[max(0, at - LINES_BEFORE) : at + LINES_AFTER + 1])


def is_same_line(first: str, second: str) -> bool:
    """Whether one has all the words of the other, but for those that a cut has broken."""
    one, other = (_words(re.sub(r"\w*…\w*", " ", text)) for text in (first, second))
    return bool(one and other) and (one <= other or other <= one)


def _words(line: str) -> set[str]:
    return set(re.findall(r"\w+", line[:4000]))


def has_line(text: str, line: str) -> bool:
    """Whether the text holds these words, however either is spaced or wrapped."""
    return " ".join(line.split()) in " ".join(text.split())
