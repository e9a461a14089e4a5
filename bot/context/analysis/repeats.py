"""Whether a failure has repeated on a PR often enough that another rerun is a waste."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.failures.key import failure_identity, failure_key
from bot.model.failure import Failure

MOST_COMPARED = 10


class Repeat(NamedTuple):
    """A test, or else a failure without tests, seen in `times` of `runs` comparable runs."""

    test: str
    failure: Failure
    times: int
    runs: int

    @property
    def permanent(self) -> bool:
        """Whether a rerun would fail too: it came in all of 2 or 3 runs, 4 of 4 or 5, or 70% of more."""
        if self.runs <= 5:
            return self.times >= max(2, min(self.runs, 4))
        return 10 * self.times >= 7 * self.runs

    @property
    def is_specific(self) -> bool:
        return bool(failure_key(self.failure))

    def is_in(self, failures: Sequence[Failure]) -> bool:
        """Whether it is among these failures.

        A test counts whatever its error says. So does a step, when neither error says anything.
        """
        if self.test:
            return any(self.test in failure.tests for failure in failures)
        return any(failure_identity(other) == failure_identity(self.failure) for other in failures if not other.tests)


def repeats(failed_runs: Sequence[Sequence[Failure]]) -> list[Repeat]:
    """Each failure in these runs, newest first, with how often it came. The most repeated is first.

    A run that failed before its tests says nothing about a test, so the two kinds are counted apart.
    """
    found: list[Repeat] = []
    for of_tests in (True, False):
        runs = [failures for failures in failed_runs if failures and bool(failures[0].tests) == of_tests]
        runs = runs[:MOST_COMPARED]
        distinct = {
            test or failure_identity(failure): Repeat(test, failure, 0, len(runs))
            for failures in reversed(runs)
            for failure in failures
            for test in failure.tests or ("",)
        }
        found += [repeat._replace(times=sum(map(repeat.is_in, runs))) for repeat in distinct.values()]
    return sorted(found, key=lambda repeat: (not repeat.permanent, -repeat.times))
