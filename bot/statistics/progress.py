"""Decides from the recent runs whether a failure still happens. The result does not depend on the time of day."""

from collections.abc import Sequence
from math import log
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bot.statistics.exact import CERTAINTY, Tally, binomial_tail, clean_runs_needed
from bot.statistics.shared_runs import DAY, MASS_FAILURE

State = Literal["failing-after-fix", "failing", "quiet", "fixed"]
Basis = Literal[
    "no-runs",
    "stopped-running",
    "clean-streak",
    "usual-rate",
    "failures-after-fix",
    "recent-failures",
    "stray-failure",
    "short-streak",
]
WORST_FIRST: tuple[State, ...] = ("failing-after-fix", "failing", "quiet", "fixed")

WEEK = 7 * DAY
QUIET_AFTER = 3 * DAY
# Runs that start this soon after a fix may still test a payload built before it.
PAYLOAD_LAG = DAY / 2
# The failure rate to rule out when the regression's own is not known, or when a fix has already failed once.
DEFAULT_RATE = 0.1


class RunTally(NamedTuple):
    """The results of one run, or of one day. `failed_tests` counts the failures of all tests in the run."""

    started: float
    results: Tally
    failed_tests: int = 0


class RecentRuns(Struct, frozen=True):
    """A failure's state, and in `basis` what in the runs shows it. Times are the starts of runs, or 0.

    `results` are since the fix, or else of the last week. `clean` runs followed the last failure, and `needed` would
    prove a fix. `left_out` counts mass failures that were ignored, and `others_open` the bug's unexamined regressions.
    """

    state: State
    basis: Basis
    oldest: float = 0
    newest: float = 0
    last_failure: float = 0
    results: Tally = Tally(0, 0)
    clean: int = 0
    needed: int = 0
    left_out: int = 0
    others_open: int = 0


def judge_recent_runs(
    runs: Sequence[RunTally], rate: float, usual: float, fixed_at: float | None, now: float
) -> RecentRuns:
    """`runs` are oldest first and reach to the present. `rate` is the failure rate while broken, and `usual` if not."""
    if not runs:
        return RecentRuns("quiet", "no-runs")
    kept = _without_late_mass_failures(runs)
    return replace(_judge(kept, rate, usual, fixed_at, now // DAY * DAY), left_out=len(runs) - len(kept))


def _without_late_mass_failures(runs: Sequence[RunTally]) -> list[RunTally]:
    """Drops up to two mass failures at the end, if the test's earlier failures were its own."""
    failed = [run for run in runs if run.results.failed]
    alone = [run for run in failed if run.failed_tests <= MASS_FAILURE]
    later = [run for run in failed if alone and run.started > alone[-1].started]
    return [run for run in runs if run not in later] if len(later) <= 2 < len(alone) else list(runs)


def _judge(runs: Sequence[RunTally], rate: float, usual: float, fixed_at: float | None, today: float) -> RecentRuns:
    def results_after(moment: float) -> Tally:
        later = [run.results for run in runs if run.started > moment]
        return Tally(sum(one.failed for one in later), sum(one.total for one in later))

    newest = runs[-1].started
    last = max((run.started for run in runs if run.results.failed), default=0)
    clean = results_after(last).total
    recent = results_after(fixed_at + PAYLOAD_LAG if fixed_at else newest - WEEK)
    needed = clean_runs_needed(min(rate, DEFAULT_RATE) if fixed_at and recent.failed else rate)
    odds = _log_odds_still_broken(recent, rate, usual)

    def found(state: State, basis: Basis) -> RecentRuns:
        return RecentRuns(state, basis, runs[0].started, newest, last, recent, clean, needed)

    if clean >= needed:
        return found("fixed", "clean-streak")
    if recent.failed and odds < log(1 - CERTAINTY):
        return found("fixed", "usual-rate")
    if fixed_at and recent.failed and odds > log(2):
        return found("failing-after-fix", "failures-after-fix")
    if newest < today - WEEK:
        return found("quiet", "stopped-running")
    if not fixed_at and last and (last > newest - QUIET_AFTER or 3 * clean < needed) and recent.failed:
        return found("failing", "recent-failures")
    return found("quiet", "stray-failure" if fixed_at and last > fixed_at else "short-streak")


def _log_odds_still_broken(recent: Tally, rate: float, usual: float) -> float:
    """The log likelihood ratio of the broken failure rate to the usual one."""
    if binomial_tail(recent, usual) < 0.01:
        return float("inf")
    # A fix that only helps must not pass for a cure, so a high failure rate is judged as if it were a modest one.
    broken = min(rate, max(DEFAULT_RATE, 4 * usual), (1 + usual) / 2)
    return recent.failed * log(broken / usual) + (recent.total - recent.failed) * log((1 - broken) / (1 - usual))
