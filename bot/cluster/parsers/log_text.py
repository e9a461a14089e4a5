"""Log lines out of what surrounds them: quoting and markup in a paste, or the bulk of a large log."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from bot.text.cleaning import decode, printable
from bot.text.markup import unescaped, without_markup

LONGEST_LINE = 4000
MOST_LINES = 5000

# The stamp of a new record is not the rest of a wrapped name.
_BROKEN_AT_HYPHEN = re.compile(r"-\n(?<=[a-z0-9]-\n)(?=[a-z0-9])(?!20\d\d-\d\d-)")


def as_printed(text: str) -> str:
    """Pasted output as its tool printed it: without markup or escapes, and with its wrapped names rejoined."""
    return _BROKEN_AT_HYPHEN.sub("-", without_markup(unescaped(text)))


def lines_with(chunks: Iterable[bytes], needles: Sequence[bytes]) -> str:
    """The last `MOST_LINES` lines of a stream that hold any of the needles."""
    kept: deque[bytes] = deque(maxlen=MOST_LINES)
    pending = b""
    for chunk in chunks:
        whole, _, pending = (pending + chunk).rpartition(b"\n")
        pending = pending[:LONGEST_LINE]
        kept.extend(_matching(whole, needles))
    kept.extend(_matching(pending, needles))
    return printable(decode(b"\n".join(kept)))


def _matching(block: bytes, needles: Sequence[bytes]) -> Iterator[bytes]:
    lines = {}
    for needle in needles:
        end = 0
        while (found := block.find(needle, end)) >= 0:
            begin = block.rfind(b"\n", 0, found) + 1
            end = block.find(b"\n", found) + 1 or len(block) + 1
            lines[begin] = block[begin : min(end - 1, begin + LONGEST_LINE)]
    return (lines[begin] for begin in sorted(lines))
