"""Judges a regression's recent runs against its own failure rate and its base's."""

from collections.abc import Sequence

from bot.features.regression.analysis.counts import CountAssessment
from bot.formats.readiness import RunResult
from bot.statistics.decision import tally
from bot.statistics.progress import DEFAULT_RATE, RecentRuns, RunTally, judge_recent_runs


def judge_regression(
    assessment: CountAssessment, runs: Sequence[RunResult], fixed_at: float | None, now: float
) -> RecentRuns:
    before, rate = assessment.before, assessment.now.rate or DEFAULT_RATE
    usual = (before.failed + 0.5) / (before.total + 1)
    if not before.total or not assessment.is_real:
        usual = min(usual, rate / 10)
    tallies = [RunTally(run.started, tally(run.counts, assessment.rules), run.failed_tests) for run in runs]
    return judge_recent_runs(tallies, rate, usual, fixed_at, now)
