"""What is looked for in a run's files, and what is found."""

from typing import Literal

from msgspec import Struct

from bot.formats.streams import MEGABYTE
from bot.model.errors import Unread

# One search reads no more than this, and no more than half of the bytes from one file.
MOST_FILES = 1000
MOST_BYTES = 200 * MEGABYTE
MOST_SECONDS = 40
SHOWN_LINES = 20
MOST_SHOWN_LINES = 200


class GrepRequest(Struct, frozen=True):
    """`within` is part of a path. With it every text file there is searched, and without it the logs."""

    words: str
    is_regex: bool = False
    within: str = ""
    most: int = SHOWN_LINES


class FoundLine(Struct, frozen=True):
    """`text` is masked. `times` counts the lines of its file that differ from it only in ids, times and counts."""

    file: str
    line: int
    text: str
    times: int = 1
    url: str | None = None


class SearchCoverage(Struct, frozen=True):
    """How much of a run a search read. `left` were past its budget, and `other` are not logs or are archives."""

    files: int = 0
    size: int = 0
    cut: tuple[str, ...] = ()
    left: tuple[str, ...] = ()
    other: tuple[str, ...] = ()
    unread: tuple[Unread, ...] = ()

    @property
    def is_complete(self) -> bool:
        return not (self.cut or self.left or self.unread)


class GrepResult(Struct, frozen=True):
    """`counts` are the matching lines by file, in the order searched. `is_loose`: the words are there, but apart."""

    lines: tuple[FoundLine, ...]
    counts: dict[str, int]
    is_loose: bool
    coverage: SearchCoverage


class QuotedLine(Struct, frozen=True):
    """One line of a quote. A `near` one is not in the run as written, and `at` is then a line that resembles it."""

    text: str
    state: Literal["found", "near", "absent"]
    at: FoundLine | None = None


class QuoteCheck(Struct, frozen=True):
    lines: tuple[QuotedLine, ...]
    coverage: SearchCoverage

    @property
    def is_found(self) -> bool:
        return all(line.state == "found" for line in self.lines)
