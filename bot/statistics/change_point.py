"""Where in a series of results, oldest first, the failures begin."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from math import log

from bot.statistics.exact import Tally, fisher


def tally_of(failed: Sequence[bool]) -> Tally:
    return Tally(sum(failed), len(failed))


def first_bad(failed: Sequence[bool], earlier: Tally | None = None) -> int:
    """The failure at which a step up in the failure rate fits best. The series must hold a failure.

    `earlier` are results from before the series, whose order is not known.
    """
    known_failed, known = earlier or (0, 0)
    failures = [index for index, bad in enumerate(failed) if bad]

    def fit(nth: int) -> float:
        before = Tally(known_failed + nth, known + failures[nth])
        after = Tally(len(failures) - nth, len(failed) - failures[nth])
        return _log_likelihood(before) + _log_likelihood(after) if after.rate > before.rate else float("-inf")

    return failures[max(range(len(failures)), key=fit)]


def scan_p_value(failed: Sequence[bool], newest: int) -> float:
    """The exact chance that the same results, in random order, would look this bad from one of the `newest` on.

    Fisher's p-value at the best cut would be too small, since the cut was chosen by looking.
    """
    failures, total = tally_of(failed)

    def at_cut(found: int, length: int) -> float:
        return fisher(Tally(found, length), Tally(failures - found, total - length))

    recent = list(reversed(failed))[:newest]
    best = min(at_cut(found, length) for length, found in enumerate(accumulate(map(int, recent)), 1))
    # Deals the results out newest first, and takes off each order as soon as it looks as bad as the real one.
    chance, orders = 0.0, {0: 1.0}
    for dealt in range(len(recent)):
        following: dict[int, float] = defaultdict(float)
        for found, share in orders.items():
            fails = (failures - found) / (total - dealt)
            following[found + 1] += share * fails
            following[found] += share * (1 - fails)
        orders = {found: share for found, share in following.items() if share > 0}
        while orders and at_cut(max(orders), dealt + 1) <= best * (1 + 1e-9):
            chance += orders.pop(max(orders))
    return min(1.0, chance)


def _log_likelihood(results: Tally) -> float:
    return sum(
        count * log(count / results.total) for count in (results.failed, results.total - results.failed) if count
    )
