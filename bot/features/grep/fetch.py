"""Reads a run's files in order of promise, within a budget, and keeps account of what was left."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, zip_longest
from typing import TypeVar

from bot.clients.artifacts import TAIL_SCAN_LIMIT, RunFiles, in_parallel
from bot.features.grep.analysis.matching import Hit, Hits, QuoteMatcher, WordMatcher
from bot.features.grep.analysis.order import in_rounds, is_log, is_text
from bot.features.grep.records import (
    MOST_BYTES,
    MOST_FILES,
    MOST_SECONDS,
    FoundLine,
    GrepRequest,
    GrepResult,
    QuoteCheck,
    QuotedLine,
    SearchCoverage,
)
from bot.formats.paths import label
from bot.model.errors import Missing, Unread, Unreadable
from bot.model.failure import Failure
from bot.text.cleaning import as_utf8
from bot.text.masking import MASK

T = TypeVar("T")
# Told how many files have been searched, and of how many.
OnProgress = Callable[[int, int], None]

AT_ONCE = 16
# So many lines of a file are shown before any of the next file's.
FIRST_OF_A_FILE = 5


def grep_files(files: RunFiles, failure: Failure, request: GrepRequest, progress: OnProgress | None) -> GrepResult:
    matcher = WordMatcher(request)
    sweep = _Sweep(files, failure, request.words, request.within, only_logs=not request.within, progress=progress)
    exact: dict[str, Hits] = {}
    loose: dict[str, Hits] = {}

    def search(chunks: Iterable[bytes], is_xml: bool) -> tuple[Hits, Hits]:
        has_enough = len({shape for hits in exact.values() for shape in hits.first}) >= 3 * request.most
        return matcher.search(chunks, is_xml, 0 if has_enough else request.most)

    for path, (together, apart) in sweep.each(search):
        exact |= {path: together} if together.count else {}
        loose |= {path: apart} if apart.count and not exact else {}
    found = exact or loose
    counts = {path: hits.count for path, hits in found.items()}
    lines: list[FoundLine] = []
    for path, shape in islice(_in_turns(found), 3 * request.most):
        hit, times = found[path].first[shape], found[path].times[shape]
        if not (matcher.span_in if exact else matcher.loose_span_in)(text := hit.text) and _is_hidden(text):
            counts[path] -= times
        elif len(lines) < request.most:
            lines.append(FoundLine(path, hit.line.number, text, times, files.url(path)))
    order = list(found)
    lines.sort(key=lambda line: (order.index(line.file), line.line))
    counts = {path: count for path, count in counts.items() if count}
    return GrepResult(tuple(lines), counts, bool(counts) and not exact, sweep.coverage)


def find_quote(files: RunFiles, failure: Failure, lines: Sequence[str], progress: OnProgress | None) -> QuoteCheck:
    sweep = _Sweep(files, failure, " ".join(lines), "", only_logs=False, progress=progress)
    best: dict[str, tuple[float, str, Hit]] = {}
    for path, found in sweep.each(QuoteMatcher(lines).search):
        best |= {line: (share, path, hit) for line, (share, hit) in found.items() if share > best.get(line, [0])[0]}
        if all(line in best and best[line][0] == 1 for line in lines):
            break

    def checked(line: str) -> QuotedLine:
        if line not in best:
            return QuotedLine(line, "absent")
        share, path, hit = best[line]
        at = FoundLine(path, hit.line.number, hit.text, url=files.url(path))
        return QuotedLine(line, "found" if share == 1 else "near", at)

    return QuoteCheck(tuple(map(checked, lines)), sweep.coverage)


def _is_hidden(text: str) -> bool:
    """A match inside a credential must not confirm a guess at it."""
    return MASK in text


def _in_turns(found: dict[str, Hits]) -> Iterator[tuple[str, str]]:
    """Each file's path and shapes, a few at a time. Logs echo others, so what an earlier file has is left out."""
    seen: set[str] = set()
    turns = []
    for path, hits in found.items():
        own = [(path, shape) for shape in hits.first if shape not in seen]
        seen.update(hits.times)
        turns.append([own[start : start + FIRST_OF_A_FILE] for start in range(0, len(own), FIRST_OF_A_FILE)])
    return chain.from_iterable(chain.from_iterable(zip_longest(*turns, fillvalue=[])))


class _Sweep:
    def __init__(
        self, files: RunFiles, failure: Failure, words: str, within: str, only_logs: bool, progress: OnProgress | None
    ) -> None:
        self._files, self._progress = files, progress
        listed = [file for file in files.find("**") if within.lower() in file.path.lower()]
        if within and not listed:
            raise Missing(f'No file of this run has "{within}" in its path.')
        wanted = {file for file in listed if is_text(file.path) and (is_log(file.path) or not only_logs)}
        self._other = tuple(file.path for file in listed if file not in wanted)
        self._rounds = in_rounds(sorted(wanted), failure.place, f"{words} {failure.operator} {failure.error}")
        self._left = dict.fromkeys(path for files_of_round in self._rounds for path, _ in files_of_round)
        self._total, self._ends = len(self._left), time.monotonic() + MOST_SECONDS
        self._sizes: dict[str, int] = {}
        self._spent = 0
        self._cut: list[str] = []
        self._unread: list[Unread] = []

    @property
    def coverage(self) -> SearchCoverage:
        size, cut = sum(self._sizes.values()), tuple(sorted(set(self._cut)))
        return SearchCoverage(len(self._sizes), size, cut, tuple(self._left), self._other, tuple(self._unread))

    def each(self, search: Callable[[Iterable[bytes], bool], T]) -> Iterator[tuple[str, T]]:
        """`search` gets a file's bytes, and whether it is XML."""
        for batch in self._batches():
            results = in_parallel(partial(self._read, search), batch, AT_ONCE)
            for path, result in zip(batch, results, strict=True):
                del self._left[path]
                if isinstance(result, Unreadable):
                    self._sizes.pop(path, None)
                    self._unread.append(Unread.because(label(path), result))
            if self._progress:
                self._progress(self._total - len(self._left), self._total)
            yield from ((p, r) for p, r in zip(batch, results, strict=True) if not isinstance(r, Unreadable))
            if all(isinstance(result, Unreadable) for result in results) and self._unread[-1].outage:
                return

    def _batches(self) -> Iterator[list[str]]:
        """No batch mixes two rounds, so a later file never takes the budget of an earlier one."""
        for files in self._rounds:
            for start in range(0, len(files), AT_ONCE):
                room = MOST_FILES - (self._total - len(self._left))
                if room <= 0 or self._is_spent:
                    return
                yield [path for path, _ in files[start : start + min(room, AT_ONCE)]]

    @property
    def _is_spent(self) -> bool:
        return self._spent >= MOST_BYTES or time.monotonic() > self._ends

    def _read(self, search: Callable[[Iterable[bytes], bool], T], path: str) -> T:
        def metered(chunks: Iterable[bytes]) -> Iterator[bytes]:
            self._sizes[path] = 0
            for chunk in chunks:
                if self._is_spent or self._sizes[path] >= MOST_BYTES // 2:
                    self._cut.append(path)
                    return
                self._sizes[path] += len(chunk)
                self._spent += len(chunk)
                yield chunk

        is_xml = path.removesuffix(".gz").endswith(".xml")
        return self._files.scan(path, lambda chunks: search(as_utf8(metered(chunks)), is_xml), TAIL_SCAN_LIMIT)
