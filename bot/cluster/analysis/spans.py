"""Arithmetic on stretches of time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from bot.model.timeline import Span


def merged(spans: Iterable[Span], gap: float = 0) -> list[Span]:
    """The spans in order, with those at most `gap` apart joined."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + gap:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def within(spans: Sequence[Span], start: float, end: float) -> Sequence[Span]:
    """Those of some merged spans that touch a window."""
    return spans[bisect_left(spans, start, key=lambda s: s[1]) : bisect_right(spans, end, key=lambda s: s[0])]


def length(spans: Iterable[Span]) -> float:
    return sum(end - start for start, end in spans)


def hull(spans: Iterable[Span]) -> Span:
    starts, ends = zip(*spans, strict=True)
    return min(starts), max(ends)


class SpanIndex:
    """Spans that may overlap each other, searched without visiting them all."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.size = len(spans)
        # Filed by length, so that one hour-long test does not widen every search among the short ones.
        shelves: dict[int, list[tuple[float, float, int]]] = {}
        for number, (start, end) in enumerate(spans):
            shelves.setdefault(2 ** int(end - start + 16).bit_length(), []).append((start, end, number))
        self._shelves = [(longest, sorted(shelf)) for longest, shelf in shelves.items()]

    def touching(self, spans: Iterable[Span]) -> set[int]:
        """The positions of those that touch any of `spans`."""
        return {number for span in spans for number in self._touching(*span)}

    def touches_any(self, spans: Iterable[Span]) -> bool:
        return any(True for span in spans for _ in self._touching(*span))

    def _touching(self, start: float, end: float) -> Iterator[int]:
        for longest, shelf in self._shelves:
            near = range(bisect_left(shelf, (start - longest,)), bisect_right(shelf, (end, float("inf"))))
            yield from (shelf[at][2] for at in reversed(near) if shelf[at][1] >= start)
