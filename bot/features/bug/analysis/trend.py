"""How often a bug's failure happens, since when, and whether it has stopped."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from math import inf
from typing import NamedTuple

from bot.failures.key import failure_key
from bot.features.bug.analysis.subject import names_test
from bot.features.bug.records import HAS_THE_LINE, NOT_READ, BugSubject, FinishedRun
from bot.model.bug import BugState, FailureTrend, TrendBasis, TrendSource
from bot.model.failure import Failure
from bot.statistics.change_point import first_bad
from bot.statistics.exact import Tally, clean_runs_needed
from bot.statistics.progress import DEFAULT_RATE, PAYLOAD_LAG, WEEK, RunTally, judge_recent_runs
from bot.statistics.shared_runs import DAY

# Fewer failures than this do not give a rate.
FEWEST_FOR_A_RATE = 3
# A cause that has been fixed does not print its own error again by chance.
CHANCE_OF_ERROR = 0.0005
# With no clean runs taken to have come before, failures from the very first run on would show no step up.
ASSUMED_BEFORE = Tally(0, 5)


class CountedRun(NamedTuple):
    """A run, or all of a day's, that could have had the bug's failure."""

    started: float
    results: Tally
    run: FinishedRun | None = None


class Counted(NamedTuple):
    """`runs` are oldest first."""

    source: TrendSource
    basis: TrendBasis
    where: tuple[str, ...]
    runs: Sequence[CountedRun]
    left_out: int = 0

    @property
    def failed(self) -> list[CountedRun]:
        return [run for run in self.runs if run.results.failed]


def count_runs(subject: BugSubject, runs: Sequence[FinishedRun], source: TrendSource, basis: TrendBasis) -> Counted:
    """Counts the jobs that have had the failure. A run that failed otherwise is clean only if it reached its tests."""
    has_it = _test_for(subject, basis)
    runs = sorted((run for run in runs if basis != "job" or run.job in subject.whole_jobs), key=lambda run: run.started)
    jobs = Counter(run.job for run in runs if has_it(run)) or Counter(run.job for run in runs)
    runs = [run for run in runs if run.job in jobs]
    # A run that is still to be read may end the clean streak, so those after it prove nothing yet.
    last = max((run.started for run in runs if has_it(run)), default=0)
    end = min((run.started for run in runs if run.category == NOT_READ and run.started > last), default=inf)
    runs = [run for run in runs if run.started < end]
    kept = [run for run in runs if has_it(run) or run.category in ("", "test")]
    counted = [CountedRun(run.started, Tally(int(has_it(run)), 1), run) for run in kept]
    return Counted(source, basis, tuple(job for job, _ in jobs.most_common()), counted, len(runs) - len(kept))


def commonest_failure(runs: Sequence[FinishedRun], filed: float) -> Failure | None:
    """The failure of most of the runs that failed in the week before a bug was filed."""
    leads = [run.failures[0] for run in runs if run.failures and filed - WEEK < run.started < filed + DAY]
    keys = Counter(filter(None, map(failure_key, leads)))
    key, count = next(iter(keys.most_common(1)), ("", 0))
    return next(lead for lead in leads if failure_key(lead) == key) if count > max(1, len(leads) / 2) else None


def trend_of(
    counted: Counted, earlier: FailureTrend | None, live_at: float, now: float
) -> tuple[BugState, FailureTrend]:
    """`live_at` is when runs could begin to have the fix, or 0. `earlier` remembers failures now out of reach."""
    runs, failed = counted.runs, counted.failed
    earlier = earlier if earlier and earlier.basis == counted.basis else None
    broken = [run for run in runs if not live_at or run.started <= live_at + PAYLOAD_LAG]
    start, rate = _onset_and_rate(broken)
    if earlier and earlier.rate and sum(run.results.failed for run in broken) < FEWEST_FOR_A_RATE:
        rate = earlier.rate
    before, last_at = _sum(broken[:start]), failed[-1].started if failed else earlier.last_at if earlier else 0
    usual = (
        CHANCE_OF_ERROR
        if counted.basis in ("error", "search")
        else max(rate / 100, before.rate)
        if before.total
        else rate / 10
    )
    # Runs that passed before the fix do not prove it.
    judged = [run for run in runs if not (live_at and last_at < run.started <= live_at)]
    recent = judge_recent_runs(
        [RunTally(run.started, run.results) for run in judged], rate, min(usual, rate / 2), live_at or None, now
    )
    costly = [run.run for run in failed if run.run and run.started > now - WEEK]
    is_bounded = not before.failed and before.total >= clean_runs_needed(rate) and start < len(broken)
    trend = FailureTrend(
        source=counted.source,
        basis=counted.basis,
        where=counted.where,
        failed=_sum(runs).failed,
        total=_sum(runs).total,
        left_out=counted.left_out,
        since=runs[0].started,
        began=broken[start].started if is_bounded else 0,
        last_at=last_at,
        last_url=failed[-1].run.url if failed and failed[-1].run else "",
        stopped_at=recent.newest if recent.basis == "stopped-running" else 0,
        rate=rate,
        recent_failed=recent.results.failed,
        recent_total=recent.results.total,
        week_failed=sum(run.results.failed for run in failed if run.started > now - WEEK),
        clean=recent.clean,
        needed=recent.needed or clean_runs_needed(rate),
        hours=sum(run.hours for run in costly),
        pulls=len({run.pull for run in costly if run.pull}),
    )
    # A job fails for many reasons, so that alone never shows that a fix did not hold.
    is_unproven = counted.basis == "job" and recent.state == "failing-after-fix"
    return ("failing" if is_unproven else recent.state), trend


def with_linked(counted: Counted, linked: Sequence[FinishedRun]) -> Counted:
    """Adds the bug's own runs where they lie among the rest, since a link may lead to another job or bucket."""
    ids = {run.run.id for run in counted.runs if run.run}
    oldest = counted.runs[0].started if counted.runs else 0
    added = (CountedRun(run.started, Tally(1, 1), run) for run in linked if run.id not in ids and run.started >= oldest)
    runs = sorted([*counted.runs, *added], key=lambda run: run.started)
    return counted._replace(runs=runs, where=counted.where or tuple(run.job for run in linked[:1]))


def _test_for(subject: BugSubject, basis: TrendBasis) -> Callable[[FinishedRun], bool]:
    if basis == "job":
        return lambda run: bool(run.category)
    if basis == "search":
        return lambda run: run.id in subject.matched
    if basis == "test":
        is_named = cache(lambda test: names_test(subject.text, test))
        return lambda run: any(map(is_named, run.tests))
    keys = {*map(failure_key, subject.failures), *subject.identities, HAS_THE_LINE}
    return lambda run: run.identity in keys or any(failure_key(failure) in keys for failure in run.failures)


def _onset_and_rate(runs: Sequence[CountedRun]) -> tuple[int, float]:
    """Where the failures begin, and their rate from there to the last. With few, the rate is taken to be low."""
    failed = [bool(run.results.failed) for run in runs]
    if not any(failed):
        return len(runs), DEFAULT_RATE
    end = len(failed) - failed[::-1].index(True)
    if _sum(runs).failed < FEWEST_FOR_A_RATE:
        return failed.index(True), min(DEFAULT_RATE, _sum(runs[:end]).rate)
    start = first_bad(failed[:end], ASSUMED_BEFORE)
    start = start if _sum(runs[start:end]).failed >= FEWEST_FOR_A_RATE else failed.index(True)
    stretch = _sum(runs[start:end])
    # The stretch begins and ends with a failure by construction, so one of them is not counted.
    return start, (stretch.failed - 1) / (stretch.total - 1)


def _sum(runs: Sequence[CountedRun]) -> Tally:
    return Tally(sum(run.results.failed for run in runs), sum(run.results.total for run in runs))
