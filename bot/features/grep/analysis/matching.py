"""The lines of one file that match a search, or a line of a quote."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import regex

from bot.failures.fingerprint import fingerprint
from bot.features.grep.analysis.lines import RawLine, by_words, candidate_lines, shown_text
from bot.features.grep.records import GrepRequest
from bot.model.errors import BadRequest
from bot.text.masking import MASK

# For one block of about a megabyte. The library counts the whole process's time, so other threads wait meanwhile.
EXPRESSION_SECONDS = 1
# Past this many matches in a file, the rest are only counted.
MOST_COMPARED = 2000
LEAST_SHARE_OF_WORDS = 0.7
# A quote may join several lines, of which one then has at least this share of its words.
LEAST_SHARE_OF_A_PART = 0.35
TOO_SLOW = "That regular expression is too slow for these logs; simplify it, or look for plain words."

_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,20}m")
_GAP = re.compile(rf"\.\.\.+|{re.escape(MASK)}")


class Hit(NamedTuple):
    line: RawLine
    part: int
    span: tuple[int, int]
    is_xml: bool

    @property
    def text(self) -> str:
        return shown_text(*self)


@dataclass
class Hits:
    """`first` has a line of each shape, and `times` how many lines have it."""

    count: int = 0
    first: dict[str, Hit] = field(default_factory=dict)
    times: Counter[str] = field(default_factory=Counter)

    def add(self, hit: Hit, text: str, most: int) -> None:
        self.count += 1
        if most and self.count <= MOST_COMPARED:
            shape = fingerprint(text[max(0, hit.span[0] - 100) : hit.span[1] + 200])
            self.times[shape] += 1
            if shape not in self.first and len(self.first) < most:
                self.first[shape] = hit._replace(line=hit.line.detached())


class WordMatcher:
    """Case and spacing do not count. A `loose` match has every word, in any order."""

    def __init__(self, request: GrepRequest) -> None:
        words = request.words.lower().split()
        self._words = words if len(words) > 1 and not request.is_regex else []
        pattern = request.words if request.is_regex else r"\s+".join(map(regex.escape, words))
        self._pattern = regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE)
        self._is_regex = request.is_regex
        self._locate = self._by_expression if request.is_regex else by_words([request.words])

    def search(self, chunks: Iterable[bytes], is_xml: bool, most: int) -> tuple[Hits, Hits]:
        """The exact matches and the loose ones, with up to `most` lines of each."""
        exact, loose = Hits(), Hits()
        chunks = (_COLOUR.sub(b"", chunk) for chunk in chunks) if self._is_regex else chunks
        for line in candidate_lines(chunks, self._locate):
            for part, text in enumerate(line.texts(is_xml)):
                if span := self.span_in(text):
                    exact.add(Hit(line, part, span, is_xml), text, most)
                elif not exact.count and (span := self.loose_span_in(text)):
                    loose.add(Hit(line, part, span, is_xml), text, most)
        return exact, loose

    def span_in(self, text: str) -> tuple[int, int] | None:
        try:
            found = self._pattern.search(text, timeout=EXPRESSION_SECONDS, concurrent=False)
        except TimeoutError:
            raise BadRequest(TOO_SLOW) from None
        return found.span() if found and text.strip() else None

    def loose_span_in(self, text: str) -> tuple[int, int] | None:
        lower = text.lower()
        if not self._words or not all(word in lower for word in self._words):
            return None
        longest = max(self._words, key=len)
        return (at := lower.find(longest)), at + len(longest)

    def _by_expression(self, block: bytes) -> list[int]:
        """A match is looked for again in its line alone, so one that runs over a line's end finds nothing."""
        text = block.decode("utf-8", "surrogateescape")
        starts, at, done, offset = [], 0, 0, 0
        while at < len(text) and (span := self._next_in(text, at)):
            offset += len(text[done : span[0]].encode("utf-8", "surrogateescape"))
            starts.append(offset)
            done, at = span[0], text.find("\n", span[0]) + 1 or len(text)
        return starts

    def _next_in(self, text: str, at: int) -> tuple[int, int] | None:
        try:
            found = self._pattern.search(text, at, timeout=EXPRESSION_SECONDS, concurrent=False)
        except TimeoutError:
            raise BadRequest(TOO_SLOW) from None
        return found.span() if found else None


class QuoteMatcher:
    """Case counts. Spacing, line breaks, escaping backslashes, and whatever stood at a "..." or was masked do not."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._pieces = {line: [piece for piece in map(_squeezed, _GAP.split(line)) if piece] for line in lines}
        self._words = {line: set(re.findall(r"\w+", _GAP.sub(" ", line).lower())) or {MASK} for line in lines}
        # Its second word too, since the longest may be the one that was made up.
        longest = (sorted(re.findall(r"\w+", _GAP.sub(" ", line)), key=len)[-2:] for line in lines)
        self._locate = by_words(word for words in longest for word in words)

    def search(self, chunks: Iterable[bytes], is_xml: bool) -> dict[str, tuple[float, Hit]]:
        """For each line of the quote, its best line here: 1 if that holds it, and else less, by the words shared."""
        best: dict[str, tuple[float, Hit]] = {}
        for line in candidate_lines(chunks, self._locate):
            for part, text in enumerate(line.texts(is_xml)):
                for quoted, share in self._shares(text, partial(line.neighbours, is_xml)):
                    if share > best.get(quoted, (0, None))[0]:
                        span = _span_of(self._words[quoted], text)
                        best[quoted] = share, Hit(line.detached(), part, span, is_xml)
            if len(best) == len(self._pieces) and all(share == 1 for share, _ in best.values()):
                break
        return best

    def _shares(self, text: str, neighbours: Callable[[], list[str]]) -> Iterator[tuple[str, float]]:
        lower = text.lower()
        for quoted, pieces in self._pieces.items():
            words = self._words[quoted]
            share = sum(word in lower for word in words) / len(words)
            may_hold = pieces and share >= LEAST_SHARE_OF_A_PART
            if may_hold and (_holds(pieces, [text]) or _holds(pieces, neighbours())):
                yield quoted, 1
            elif share >= LEAST_SHARE_OF_WORDS:
                yield quoted, share * 0.99


def _squeezed(text: str) -> str:
    return "".join(text.replace("\\n", "").replace("\\t", "").replace("\\", "").split())


def _holds(pieces: Sequence[str], lines: Sequence[str]) -> bool:
    """A piece may run on to the next line. A gap may not, or any two lines would make a quote."""
    squeezed = list(map(_squeezed, lines))
    text, ends = "".join(squeezed), list(accumulate(map(len, squeezed)))
    start = text.find(pieces[0])
    while start >= 0:
        at = start + len(pieces[0])
        line_end = ends[bisect_left(ends, at)]
        for piece in pieces[1:]:
            if not 0 <= (found := text.find(piece, at, line_end + len(piece) - 1)) < line_end:
                break
            line_end = ends[bisect_left(ends, at := found + len(piece))]
        else:
            return True
        start = text.find(pieces[0], ends[bisect_left(ends, start + 1)])
    return False


def _span_of(words: set[str], text: str) -> tuple[int, int]:
    lower = text.lower()
    word = max(sorted(word for word in words if word in lower), key=len, default="")
    return (at := lower.find(word)), at + len(word)
