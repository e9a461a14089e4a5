"""Computes the Bayes factor of a test having broken at a recent run, against its failing at one steady rate."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import exp, expm1, log

from bot.formats.testgrid import ABSENT, FAIL

# How often a test fails with nothing wrong, from once in 5,000 runs to nearly always.
STEADY_RATES = tuple(0.0002 * 2**step for step in range(15))
# The share of runs that a regression then fails.
BROKEN_RATES = (0.15, 0.3, 0.5, 0.75, 0.97)
# Each steady rate is given this many made-up tests, so that none is thought impossible.
SMOOTHING = 0.3
FITTING_ROUNDS = 30
FLAT_PRIOR = (1 / len(STEADY_RATES),) * len(STEADY_RATES)


def rate_prior(rows: Iterable[str]) -> list[float]:
    """The share of this job's tests at each steady rate, fitted to their earlier results by maximum likelihood."""
    tallies = Counter((row.count(FAIL), len(row) - row.count(ABSENT)) for row in rows)
    fits = [
        (_normalised([failed * log(-expm1(-rate)) - rate * (total - failed) for rate in STEADY_RATES]), tests)
        for (failed, total), tests in tallies.items()
        if total
    ]
    prior = list(FLAT_PRIOR)
    for _ in range(FITTING_ROUNDS):
        counts = [SMOOTHING] * len(prior)
        for fit, tests in fits:
            joint = [likelihood * share for likelihood, share in zip(fit, prior, strict=True)]
            scale = tests / sum(joint)
            counts = [count + part * scale for count, part in zip(counts, joint, strict=True)]
        total = sum(counts)
        prior = [count / total for count in counts]
    return prior


def log_bayes_factor(row: str, sample: int, rate_factors: Sequence[float], prior: Sequence[float]) -> float:
    """How much better a break within the newest `sample` runs explains the row than no break does.

    Each run's `rate_factors` entry multiplies the steady rate, so a failure in a run with many others counts less.
    """
    failures = [rate_factors[run] for run, mark in enumerate(row) if mark == FAIL]
    passes = sum(rate_factors[run] for run, mark in enumerate(row) if mark not in (FAIL, ABSENT))
    steady = _normalised(
        [
            log(share) - rate * passes + sum(log(-expm1(-rate * weight)) for weight in failures)
            for rate, share in zip(STEADY_RATES, prior, strict=True)
        ]
    )
    recent = [
        (row[run] == FAIL, rate_factors[run])
        for run in range(len(row) - 1, len(row) - sample - 1, -1)
        if row[run] != ABSENT
    ]
    terms = []
    for rate, belief in zip(STEADY_RATES, steady, strict=True):
        for broken in BROKEN_RATES if belief else ():
            term, passing = log(belief), log(1 - broken)
            for failed, weight in recent:
                term += log(1 - broken + broken / -expm1(-rate * weight)) if failed else passing
                terms.append(term)
    top = max(terms)
    return top + log(sum(exp(term - top) for term in terms) / (len(recent) * len(BROKEN_RATES)))


def _normalised(logs: Sequence[float]) -> list[float]:
    top = max(logs)
    values = [exp(value - top) for value in logs]
    total = sum(values)
    return [value / total for value in values]
