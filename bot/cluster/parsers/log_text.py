"""Log lines out of what surrounds them: quoting and markup in a paste, or the bulk of a large log."""

import html
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from bot.text.cleaning import decode, printable

LONGEST_LINE = 4000
MOST_LINES = 5000

_ENTITY = re.compile(r"&(?:#\d{1,4}|#x[0-9A-Fa-f]{1,4}|quot|apos|amp|lt|gt|nbsp);")
_QUOTE_MARKS = re.compile(r"^[ \t]{0,16}(?:> ?)+", re.MULTILINE)
_BLOCK_MARKS = re.compile(r"\{(?:code|noformat|quote|panel)(?::[^{}\n]{0,80})?\}|```(?:[a-z]{1,10}$)?", re.MULTILINE)
_MONOSPACED_LINE = re.compile(r"^\{\{(.*)\}\}$", re.MULTILINE)
# The stamp of a new record is not the rest of a wrapped name.
_BROKEN_AT_HYPHEN = re.compile(r"-\n(?<=[a-z0-9]-\n)(?=[a-z0-9])(?!20\d\d-\d\d-)")
_ESCAPED_MARK = re.compile(r"\\\\|\\([][{}_*|!-])")


def without_markup(text: str) -> str:
    """Undoes what XML, mail, Markdown and Jira do to quoted output. Indentation stays, for YAML."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\xa0", " "), text)
    text = _BLOCK_MARKS.sub("\n", _QUOTE_MARKS.sub("", text))
    text = _BROKEN_AT_HYPHEN.sub("-", _MONOSPACED_LINE.sub(r"\1", text))
    return _ESCAPED_MARK.sub(lambda escape: escape[1] or escape[0], text)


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
