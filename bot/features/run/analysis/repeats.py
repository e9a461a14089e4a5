"""Whether a failure has repeated often enough that another rerun is a waste."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.features.run.analysis.cause import Mark

MOST_COMPARED = 10


class Repeat(NamedTuple):
    """A failure seen in `times` of `runs` comparable runs."""

    mark: Mark
    times: int
    runs: int

    @property
    def permanent(self) -> bool:
        """All of 2 or 3 runs, 4 of 4 or 5, or 70% of more."""
        if self.runs <= 5:
            return self.times >= max(2, min(self.runs, 4))
        return 10 * self.times >= 7 * self.runs


def repeats(failed_runs: Sequence[Sequence[Mark]]) -> list[Repeat]:
    """Each failure in these runs, newest first, with how often it came. The most repeated is first.

    A run that failed before its tests says nothing about a test, so the two kinds are counted apart. A test that
    fails every time is permanent whatever its errors say.
    """
    found: list[Repeat] = []
    for of_tests in (True, False):
        runs = [marks for marks in failed_runs if marks and bool(marks[0].test) == of_tests][:MOST_COMPARED]
        for mark in {mark.test or mark.error: mark for marks in reversed(runs) for mark in marks}.values():
            times = sum(any(alike(mark, other) for other in marks) for marks in runs)
            found.append(Repeat(mark, times, len(runs)))
    return sorted(found, key=lambda repeat: (not repeat.permanent, -repeat.times))


def alike(first: Mark, second: Mark) -> bool:
    return first.test == second.test if first.test else first.same_as(second)
