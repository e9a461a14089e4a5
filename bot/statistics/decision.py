"""Sippy's decision on a test's counts, reproduced, and our own reading of the same counts."""

from bisect import bisect_left
from enum import IntEnum
from typing import Literal, NamedTuple

from msgspec.structs import replace

from bot.formats.readiness import Counts, Rules
from bot.statistics.exact import Tally, binomial_tail, fisher

Strength = Literal["strong", "fair", "thin", "none"]

# Sippy compares thousands of tests a day, so p-values of 0.01 turn up daily with nothing wrong.
STRENGTHS: tuple[tuple[float, Strength], ...] = ((0.0001, "strong"), (0.005, "fair"), (0.05, "thin"))
EXTREME_DROP = 0.15
FEWEST_RESULTS_FOR_PASS_RATE = 6


class SippyStatus(IntEnum):
    """Sippy's codes. Everything below MISSING_SAMPLE is listed as regressed."""

    FAILED_FIX = -1000
    EXTREME = -500
    SIGNIFICANT = -400
    EXTREME_TRIAGED = -300
    SIGNIFICANT_TRIAGED = -200
    FIXED = -150
    MISSING_SAMPLE = -100
    NOT_SIGNIFICANT = 0
    MISSING_BASE = 100
    IMPROVED = 300


class Decision(NamedTuple):
    """Sippy's status for a test's counts.

    `fisher_exact` is as Sippy reports it: None under a pass-rate rule, and 0 where it ran no test.
    """

    status: SippyStatus
    fisher_exact: float | None = 0.0

    @property
    def regressed(self) -> bool:
        return self.status < SippyStatus.MISSING_SAMPLE


def tally(counts: Counts | None, rules: Rules) -> Tally:
    if counts is None:
        return Tally(0, 0)
    return Tally(counts.failures + (counts.flakes if rules.flake_as_failure else 0), counts.total)


def while_open(rules: Rules) -> Rules:
    """The looser rules by which Sippy keeps a regression open once it has opened."""
    return replace(rules, confidence=rules.confidence - 5, pity=rules.pity - 2)


def required_pass_rate(base: Counts | None, rules: Rules) -> int:
    """The percentage that the test must reach, or 0 if it is compared with its base instead."""
    return (0 if base and base.total else rules.pass_rate_new_tests) or rules.pass_rate_all_tests


def decide(
    sample: Counts, base: Counts | None, rules: Rules, pity_adjustment: float = 0, pass_rate_adjustment: float = 0
) -> Decision:
    """Sippy's status before triage. It decides boundaries in floating point, so the order of operations matters."""
    now, before = tally(sample, rules), tally(base, rules)
    if required := required_pass_rate(base, rules):
        status = _by_pass_rate(sample, rules, required, required + pass_rate_adjustment)
        return Decision(status if status or rules.pass_rate_all_tests else SippyStatus.MISSING_BASE, None)
    if not now.total:
        return Decision(SippyStatus.NOT_SIGNIFICANT if rules.ignore_missing else SippyStatus.MISSING_SAMPLE)
    if not before.total:
        return Decision(SippyStatus.MISSING_BASE)
    if now.failed < rules.min_failures:
        return Decision(SippyStatus.NOT_SIGNIFICANT)
    alpha, drop = 1 - rules.confidence / 100, _pass_rate(before) - _pass_rate(now)
    if drop <= 0:
        p = fisher(before, now)
        return Decision(SippyStatus.IMPROVED if p < alpha else SippyStatus.NOT_SIGNIFICANT, p)
    if drop <= (rules.pity + pity_adjustment) / 100:
        return Decision(SippyStatus.NOT_SIGNIFICANT)
    p = fisher(now, before)
    regressed = SippyStatus.EXTREME if drop > EXTREME_DROP else SippyStatus.SIGNIFICANT
    return Decision(regressed if p < alpha else SippyStatus.NOT_SIGNIFICANT, p)


def p_value(sample: Counts, base: Counts | None, rules: Rules) -> float | None:
    """How often chance alone gives a sample this bad: against the base, or for a new test the required pass rate."""
    if not sample.total:
        return None
    if required := required_pass_rate(base, rules):
        return binomial_tail(tally(sample, rules), 1 - required / 100)
    return fisher(tally(sample, rules), tally(base, rules)) if base and base.total else None


def strength(p: float | None) -> Strength:
    return next((name for limit, name in STRENGTHS if p is not None and p < limit), "none")


def results_to_flip(sample: Counts, base: Counts | None, rules: Rules) -> int | None:
    """How many failures would have to be passes to clear a regression, or passes be failures to make one."""
    regressed = decide(sample, base, rules).regressed

    def flipped(changed: int) -> bool:
        failures = max(-sample.failures, -changed) if regressed else changed
        flakes = -changed - failures if regressed else 0
        moved = Counts(sample.successes - failures - flakes, sample.failures + failures, sample.flakes + flakes)
        return decide(moved, base, rules).regressed != regressed

    most = tally(sample, rules).failed if regressed else sample.successes
    fewest = bisect_left(range(most + 1), True, key=flipped)
    return fewest if fewest <= most else None


def _pass_rate(results: Tally) -> float:
    return (results.total - results.failed) / results.total


def _by_pass_rate(sample: Counts, rules: Rules, required: int, adjusted: float) -> SippyStatus:
    if sample.total < FEWEST_RESULTS_FOR_PASS_RATE or sample.failures < rules.min_failures:
        return SippyStatus.NOT_SIGNIFICANT
    percent = _pass_rate(tally(sample, rules)) * 100
    if percent >= adjusted:
        return SippyStatus.NOT_SIGNIFICANT
    return SippyStatus.EXTREME if percent < adjusted - (100 - required) else SippyStatus.SIGNIFICANT
