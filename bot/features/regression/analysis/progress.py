"""Is it still failing, and is it fixed? Nothing here depends on the time of day, so neither does a reply."""

from collections.abc import Sequence
from math import log
from typing import Literal, NamedTuple

from bot.features.regression.analysis.assessment import Assessment, day, failed_of, share
from bot.features.regression.analysis.decision import tally
from bot.features.regression.analysis.signals import DAY, MASS_FAILURE
from bot.features.regression.analysis.statistics import CERTAINTY, Tally, binomial_tail, clean_runs_needed
from bot.formats.readiness import Counts, RunResult
from bot.text.wording import counted

State = Literal["failing-after-fix", "failing", "quiet", "fixed"]
WORST_FIRST: tuple[State, ...] = ("failing-after-fix", "failing", "quiet", "fixed")

WEEK = 7 * DAY
QUIET_AFTER = 3 * DAY
# Runs that start this soon after a fix may still test a payload built before it.
PAYLOAD_LAG = DAY / 2
# The failure rate to rule out when the regression's own is not known, or when a fix has already failed once.
DEFAULT_RATE = 0.1


class Progress(NamedTuple):
    """`missing` is how many more clean runs would prove a fix, or None if the test no longer runs."""

    state: State
    sentence: str
    missing: int | None = 0


def progress(assessment: Assessment, runs: Sequence[RunResult], fixed_at: float | None, now: float) -> Progress:
    """`runs` are oldest first and reach to the present."""
    counted_runs = _without_bystanders(assessment, runs)
    result = _progress(assessment, counted_runs, fixed_at, now // DAY * DAY)
    if left_out := len(runs) - len(counted_runs):
        note = f"That leaves out {counted(left_out, 'run')} in which it failed along with many other tests."
        return result._replace(sentence=f"{result.sentence} {note}")
    return result


def _without_bystanders(assessment: Assessment, runs: Sequence[RunResult]) -> list[RunResult]:
    """A test that regressed by itself has not relapsed when, later, a whole cluster falls over."""
    failed = [run for run in runs if tally(run.counts, assessment.rules).failed]
    alone = [run for run in failed if run.failed_tests <= MASS_FAILURE]
    later = [run for run in failed if alone and run.started > alone[-1].started]
    return [run for run in runs if run not in later] if len(later) <= 2 < len(alone) else list(runs)


def _progress(assessment: Assessment, runs: Sequence[RunResult], fixed_at: float | None, today: float) -> Progress:
    def results_after(moment: float) -> Tally:
        return tally(sum((run.counts for run in runs if run.started > moment), Counts()), assessment.rules)

    rate = assessment.now.rate or DEFAULT_RATE
    if not runs:
        return Progress("quiet", "Sippy has no recent runs of it, so nothing shows whether it is fixed.", None)
    newest = runs[-1].started
    last = max((run.started for run in runs if tally(run.counts, assessment.rules).failed), default=0)
    clean = results_after(last).total
    recent = results_after(fixed_at + PAYLOAD_LAG if fixed_at else newest - WEEK)
    needed = clean_runs_needed(min(rate, DEFAULT_RATE) if fixed_at and recent.failed else rate)
    streak = f"No failure since {day(last)}" if last else f"No failure from {day(runs[0].started)} on"
    if clean >= needed:
        return Progress("fixed", f"{streak}: {clean:,} clean runs in a row, where {needed:,} prove a fix.")
    when = f"since the fix of {day(fixed_at)}" if fixed_at else f"in the week to {day(newest)}"
    odds = _odds_of_still_broken(assessment, recent, rate)
    if recent.failed and odds < log(1 - CERTAINTY):
        usual = share(assessment.before.rate)
        return Progress("fixed", f"Back to normal: {failed_of(recent)} {when}, against {usual} in the base.")
    if fixed_at and recent.failed and odds > log(2):
        return Progress("failing-after-fix", f"{failed_of(recent)} {when}, most recently on {day(last)}.", needed)
    if newest < today - WEEK:
        return Progress("quiet", f"It has not run since {day(newest)}, so nothing shows whether it is fixed.", None)
    if not fixed_at and last and (last > newest - QUIET_AFTER or 3 * clean < needed) and recent.failed:
        counts = "" if recent == assessment.now else f" {failed_of(recent)} {when}."
        return Progress("failing", f"Still failing, most recently on {day(last)}.{counts}", needed)
    so_far = f"{streak}: {counted(clean, 'clean run')}, of the {needed:,} that would prove a fix."
    if fixed_at and last > fixed_at:
        excuse = "which chance could explain" if recent.failed else "perhaps on a payload built before it"
        so_far = f"It last failed on {day(last)}, after the fix but {excuse}. {counted(clean, 'clean run')} since."
    return Progress("quiet", so_far, needed - clean)


def _odds_of_still_broken(assessment: Assessment, recent: Tally, rate: float) -> float:
    """The log likelihood ratio of the regression's failure rate to the usual one."""
    before = assessment.before
    usual = (before.failed + 0.5) / (before.total + 1)
    if not before.total or not assessment.is_real:
        usual = min(usual, rate / 10)
    if binomial_tail(recent, usual) < 0.01:
        return float("inf")
    # A fix that only helps must not pass for a cure, so a high failure rate is judged as if it were a modest one.
    broken = min(rate, max(DEFAULT_RATE, 4 * usual), (1 + usual) / 2)
    return recent.failed * log(broken / usual) + (recent.total - recent.failed) * log((1 - broken) / (1 - usual))
