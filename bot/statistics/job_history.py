"""Which of a job's tests have regressed, with those that fail together as one group."""

from collections import Counter, defaultdict
from functools import cache
from itertools import takewhile
from math import log
from statistics import median

from msgspec import Struct

from bot.failures.grouping import group_by_cause
from bot.formats.testgrid import ABSENT, FAIL, ResultTable, RunColumn, RunOutcome
from bot.statistics.break_likelihood import FLAT_PRIOR, log_bayes_factor, rate_prior
from bot.statistics.change_point import first_bad, scan_p_value, tally_of
from bot.statistics.exact import Tally, fisher
from bot.statistics.job_ties import is_wrapper, ties, together

FEWEST_SAMPLE_RUNS, MOST_SAMPLE_RUNS = 10, 45
FEWEST_EARLIER_RESULTS = 5
# Tests that fail in more runs than this say nothing about the state of any one run.
UNRELIABLE_RATE = 0.2
# Each so many other failures in a run add a test's usual failure rate once more.
FAILURES_PER_FACTOR = 3
# The prior odds that a run's many failures are themselves one regression, and not a cluster that broke by chance.
WIDE_REGRESSION_PRIOR = 1 / 20
# Raising it trades catches for fewer false alarms.
THRESHOLD_SCALE = 1.2
# However few tests a job has, a break must explain the results this many times better.
SMALLEST_BAYES_FACTOR = 50
RECOVERED_P = 0.002


class RegressedTest(Struct, frozen=True):
    """A test that began to fail at a recent run.

    `since` counts results from the first bad run on, and `before` the rest. `marks` is the test's whole row.
    """

    test: str
    p_value: float
    first_bad: RunColumn
    last_good: RunColumn | None
    since: Tally
    before: Tally
    failed_runs: tuple[RunColumn, ...]
    marks: str


class JobHistory(Struct, frozen=True):
    """A job's runs, and its regressed tests in groups.

    Each group is one likely cause, led by its clearest test, and the clearest group comes first. `recovered` broke
    within the sample and have since passed for too long to be still broken. `judged` is how many tests had enough
    results to judge: if it is 0, empty `groups` are not an all-clear. `stalled` is how many of the newest runs in a row
    ended before most tests ran.
    """

    job: str
    runs: tuple[RunColumn, ...]
    sample: int
    judged: int
    groups: tuple[tuple[RegressedTest, ...], ...] = ()
    recovered: tuple[tuple[RegressedTest, ...], ...] = ()
    always_failing: tuple[str, ...] = ()
    stalled: int = 0
    outcomes: tuple[RunOutcome, ...] = ()

    @property
    def failed_runs(self) -> list[RunColumn]:
        """The runs that failed, newest first."""
        return [outcome.run for outcome in reversed(self.outcomes) if not outcome.passed]

    @property
    def streak(self) -> list[RunColumn]:
        """The runs since the last pass, newest first."""
        return [outcome.run for outcome in takewhile(lambda outcome: not outcome.passed, reversed(self.outcomes))]


def find_regressions(table: ResultTable, sample: int | None = None) -> JobHistory:
    """The job's regressed tests, grouped by likely cause.

    The newest `sample` runs, by default about a third, are searched for the start of a regression.
    """
    width = len(table.runs)
    sample = min(width, sample or max(FEWEST_SAMPLE_RUNS, min(MOST_SAMPLE_RUNS, width // 3)))
    base = width - sample
    rows = {
        test: row
        for test, row in table.rows.items()
        if row[base:].strip() and _results(row[:base]) >= FEWEST_EARLIER_RESULTS
    }
    failed_in = {test: _failures(row, base) for test, row in rows.items() if row.count(FAIL, base) >= 2}
    evidence = _evidence(table, rows, failed_in, sample)
    ranked = _discoveries(evidence, failed_in, len(rows))
    described = {test: _described(test, table, sample) for test in ranked}
    over = {test for test in ranked if _has_recovered(described[test])}
    clearest = sorted(ranked, key=lambda test: described[test].p_value)
    groups, recovered = (
        tuple(tuple(described[test] for test in group) for group in _groups(tests, failed_in))
        for tests in ([t for t in clearest if t not in over], [t for t in clearest if t in over])
    )
    always = (
        test
        for test, row in table.rows.items()
        if test not in described and not is_wrapper(test) and _always_fails(row, base)
    )
    return JobHistory(
        table.job, table.runs, sample, len(rows), groups, recovered, tuple(always), _stalled(table), table.outcomes
    )


def _groups(ranked: list[str], failed_in: dict[str, frozenset[int]]) -> list[tuple[str, ...]]:
    """The tests grouped by likely cause. A table has no error texts, so only ties join its tests."""
    ordered, found = ties(ranked, failed_in)
    groups = (group.members for group in group_by_cause(ordered, lambda _: None, found))
    return sorted(groups, key=lambda members: ranked.index(members[0]))


def _results(marks: str) -> int:
    return len(marks) - marks.count(ABSENT)


def _failures(row: str, start: int = 0) -> frozenset[int]:
    return frozenset(run for run in range(start, len(row)) if row[run] == FAIL)


def _always_fails(row: str, base: int) -> bool:
    return row.count(FAIL, base) >= max(FEWEST_EARLIER_RESULTS, 0.9 * _results(row[base:]))


def _evidence(
    table: ResultTable, rows: dict[str, str], failed_in: dict[str, frozenset[int]], sample: int
) -> dict[str, float]:
    """The log Bayes factor of each test that failed at least twice in the sample."""
    width = len(table.runs)
    reliable = {
        test
        for test, row in table.rows.items()
        if 0 < row.count(FAIL) <= UNRELIABLE_RATE * _results(row) and not is_wrapper(test)
    }
    failures_in_run = Counter(run for test in reliable for run in _failures(table.rows[test]))
    usual = median(failures_in_run[run] for run in range(width)) if width else 0
    suites: dict[str, list[str]] = defaultdict(list)
    for test, row in rows.items():
        suites[table.suites.get(test, "")].append(row[: width - sample])
    patterns = Counter((is_wrapper(test), runs) for test, runs in failed_in.items())

    @cache
    def prior_of(suite: str) -> list[float]:
        return rate_prior(suites[suite])

    @cache
    def weigh(row: str, suite: str, is_reliable: bool, is_step: bool) -> float:
        # A test that is reported in few runs is often reported only when it fails, unlike the rest of its suite.
        prior = prior_of(suite) if 4 * _results(row[: width - sample]) >= width - sample else FLAT_PRIOR
        plain = log_bayes_factor(row, sample, [1.0] * width, prior)
        if plain < 0:
            return plain
        others = (failures_in_run[run] - (is_reliable and mark == FAIL) for run, mark in enumerate(row))
        factors = [max(1, (FAILURES_PER_FACTOR + count) / (FAILURES_PER_FACTOR + usual)) for count in others]
        runs = _failures(row, width - sample)
        companions = sum(
            count for (kind, other), count in patterns.items() if kind == is_step and together(runs, other)
        )
        discounted = min(plain, log_bayes_factor(row, sample, factors, prior))
        # A wrong alarm about twenty tests misleads as many owners, so it needs twenty times the evidence.
        return max(discounted, plain + log(WIDE_REGRESSION_PRIOR)) - log(companions)

    return {
        test: weigh(rows[test], table.suites.get(test, ""), test in reliable, is_wrapper(test)) for test in failed_in
    }


def _discoveries(evidence: dict[str, float], failed_in: dict[str, frozenset[int]], examined: int) -> list[str]:
    """The step-up rule of false discovery control: among n tests, the k-th cause needs a Bayes factor near n / k."""
    ranked = sorted((test for test in evidence if evidence[test] > 0), key=lambda test: (-evidence[test], test))
    leaders: list[frozenset[int]] = []
    kept = 0
    for count, test in enumerate(ranked, 1):
        if not is_wrapper(test) and not any(together(failed_in[test], runs) for runs in leaders):
            leaders.append(failed_in[test])
        if evidence[test] >= log(max(SMALLEST_BAYES_FACTOR, THRESHOLD_SCALE * examined / max(1, len(leaders)))):
            kept = count
    return ranked[:kept]


def _stalled(table: ResultTable) -> int:
    """How many of the newest runs in a row have under a quarter of the usual number of results."""
    results = [len(marks) - marks.count(ABSENT) for marks in zip(*table.rows.values(), strict=True)]
    usual = sorted(results)[len(results) * 3 // 4] if results else 0
    return next((runs for runs, count in enumerate(reversed(results)) if 4 * count >= usual), 0)


def _described(test: str, table: ResultTable, sample: int) -> RegressedTest:
    row = table.rows[test]
    runs = [run for run, mark in zip(table.runs, row, strict=True) if mark != ABSENT]
    failed = [mark == FAIL for mark in row if mark != ABSENT]
    start = first_bad(failed)
    return RegressedTest(
        test,
        scan_p_value(failed, _results(row[-sample:])),
        first_bad=runs[start],
        last_good=next((runs[index] for index in reversed(range(start)) if not failed[index]), None),
        since=tally_of(failed[start:]),
        before=tally_of(failed[:start]),
        failed_runs=tuple(run for run, bad in zip(runs[start:], failed[start:], strict=True) if bad),
        marks=row,
    )


def _has_recovered(regressed: RegressedTest) -> bool:
    clean = _results(regressed.marks.rpartition(FAIL)[2])
    return fisher(Tally(regressed.since.failed, regressed.since.total - clean), Tally(0, clean)) < RECOVERED_P
