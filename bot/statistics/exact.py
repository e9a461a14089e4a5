"""Exact tests on failure counts. Written out because importing scipy takes longer than a whole reply."""

from collections.abc import Callable, Iterable
from math import ceil, exp, lgamma, log, log1p
from typing import NamedTuple

CERTAINTY = 0.95
# A test that failed every time still needs a few passes before anyone should trust it.
FEWEST_CLEAN_RUNS = 5


class Tally(NamedTuple):
    failed: int
    total: int

    @property
    def rate(self) -> float:
        return self.failed / self.total if self.total else 0.0


def fisher(sample: Tally, base: Tally) -> float:
    """The one-sided p-value of Fisher's exact test that the sample fails more often than the base."""
    failed, total, drawn = sample.failed + base.failed, sample.total + base.total, sample.total
    return _upper_tail(
        sample.failed,
        range(max(0, drawn + failed - total), min(drawn, failed) + 1),
        mode=(drawn + 1) * (failed + 1) // (total + 2),
        term=lambda k: _hypergeometric(k, failed, drawn, total),
        ratio=lambda k: (failed - k) * (drawn - k) / ((k + 1) * (total - failed - drawn + k + 1)),
    )


def binomial_tail(tally: Tally, rate: float) -> float:
    """The chance of at least this many failures if each run fails at `rate`."""
    if not 0 < rate < 1:
        return float(rate >= 1 or not tally.failed)
    total = tally.total
    return _upper_tail(
        tally.failed,
        range(total + 1),
        mode=int((total + 1) * rate),
        term=lambda k: exp(_log_choose(total, k) + k * log(rate) + (total - k) * log1p(-rate)),
        ratio=lambda k: (total - k) * rate / ((k + 1) * (1 - rate)),
    )


def stratified(pairs: Iterable[tuple[Tally, Tally]]) -> float:
    """Fisher's test with each (sample, base) pair compared only within itself, so that their mix does not matter."""
    spread, observed = {0: 1.0}, 0
    for sample, base in pairs:
        failed, total = sample.failed + base.failed, sample.total + base.total
        possible = range(max(0, failed - base.total), min(failed, sample.total) + 1)
        chances = [(k, chance) for k in possible if (chance := _hypergeometric(k, failed, sample.total, total)) > 1e-18]
        summed: dict[int, float] = {}
        for so_far, weight in spread.items():
            for k, chance in chances if weight > 1e-18 else ():
                summed[so_far + k] = summed.get(so_far + k, 0) + weight * chance
        spread, observed = summed, observed + sample.failed
    return min(1.0, sum(chance for count, chance in spread.items() if count >= observed))


def rate_interval(tally: Tally) -> tuple[float, float]:
    """The 95% Clopper-Pearson interval of the failure rate."""

    def rate_at(failed: int, tail: float) -> float:
        low, high = 0.0, 1.0
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (middle, high) if binomial_tail(Tally(failed, tally.total), middle) < tail else (low, middle)
        return (low + high) / 2

    tail = (1 - CERTAINTY) / 2
    return (
        rate_at(tally.failed, tail) if tally.failed else 0.0,
        rate_at(tally.failed + 1, 1 - tail) if tally.failed < tally.total else 1.0,
    )


def clean_runs_needed(rate: float) -> int:
    """How many passes in a row rule out, at 95%, that a test still fails at `rate`, which must be above zero."""
    return max(FEWEST_CLEAN_RUNS, ceil(log(1 - CERTAINTY) / log1p(-rate)) if rate < 1 else 0)


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def _hypergeometric(k: int, failed: int, drawn: int, total: int) -> float:
    return exp(_log_choose(failed, k) + _log_choose(total - failed, drawn - k) - _log_choose(total, drawn))


def _upper_tail(
    start: int, support: range, mode: int, term: Callable[[int], float], ratio: Callable[[int], float]
) -> float:
    """The chance of at least so many.

    Sums away from the mode, where terms only shrink and the sum can stop early. `ratio(k)` is term k+1 over k.
    """
    if start <= support.start or start >= support.stop:
        return float(start <= support.start)
    upward = start > mode
    total = value = term(start if upward else start - 1)
    for k in range(start, support.stop - 1) if upward else range(start - 2, support.start - 1, -1):
        value = value * ratio(k) if upward else value / ratio(k)
        total += value
        if value <= total * 1e-17:
            break
    return min(1.0, total) if upward else max(0.0, 1 - total)
