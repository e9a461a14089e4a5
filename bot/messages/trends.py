"""Counts runs over time, for a picture."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from bot.index.records import DAY, HOUR
from bot.model.timeline import Timeline, Trend, TrendRow

MOST_BARS = 60
_STEPS = (HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY)


class Series(NamedTuple):
    """`starts` are when each run began."""

    label: str
    starts: Sequence[float]
    note: str = ""


def trend(
    title: str, rows: Sequence[Series], start: float, end: float, known_from: float = 0, known_until: float = 0
) -> Timeline:
    """Runs are known only between the last two times, if they are given."""
    step = next((step for step in _STEPS if (end - start) / step <= MOST_BARS), _STEPS[-1])
    first = start // step * step
    bars = max(1, math.ceil((end - first) / step))

    def counted(series: Series) -> TrendRow:
        counts = [0] * bars
        for at in series.starts:
            counts[min(bars - 1, max(0, int((at - first) // step)))] += 1
        return TrendRow(series.label, tuple(counts), series.note)

    known = max(start, known_from), min(end, known_until or end)
    return Timeline(title, first, first + bars * step, (), trend=Trend(step, tuple(map(counted, rows)), known))
