"""Builds a job's table of results from its runs, and lists what can keep a run's results out of it."""

from typing import Literal

from msgspec import Struct

from bot.formats.streams import MEGABYTE
from bot.formats.testgrid import ABSENT, FAIL, FLAKE, OVERALL, PASS, ResultTable, RunColumn, RunOutcome

MOST_FILES_A_RUN = 20
RUN_BUDGET = 60 * MEGABYTE
REQUEST_BUDGET = 400 * MEGABYTE

ReadFault = Literal["file-cut-short", "file-unreadable", "over-run-budget", "over-request-budget"]

_STEP_SUITES = ("step graph", "operator", "job")


class RunMarks(Struct, frozen=True):
    """One run: each suite's tests with their marks. A run that is unfinished or was aborted has none."""

    run: RunColumn
    suites: dict[str, dict[str, str]] = {}
    faults: tuple[ReadFault, ...] = ()


def worst(*marks: str) -> str:
    return max(marks, key=[ABSENT, PASS, FLAKE, FAIL].index)


def change_of(run: RunColumn) -> str:
    """What a run tested, as a key. Equal for the runs of one PR, and different for any others."""
    return run.path.rsplit("/", 2)[0] if "/pr-logs/" in run.path else run.path or run.id


def result_table(job: str, newest_first: list[RunMarks]) -> ResultTable:
    """The job's tests by its runs.

    A PR counts once, by its newest run, or one broken change that was retested would look like a regression.
    """
    by_change: dict[str, RunMarks] = {}
    for results in newest_first:
        if results.suites:
            by_change.setdefault(change_of(results.run), results)
    kept = list(reversed(by_change.values()))
    rows: dict[str, list[str]] = {}
    suites = {}
    for column, results in enumerate(kept):
        for suite, marks in results.suites.items():
            for name, mark in marks.items():
                test = f"{suite}.{name}" if suite in _STEP_SUITES else name
                row = rows.get(test) or rows.setdefault(test, [ABSENT] * len(kept))
                row[column] = mark if row[column] == ABSENT else worst(row[column], mark)
                suites[test] = suite
    ended = (results for results in reversed(newest_first) if results.suites)
    outcomes = tuple(RunOutcome(results.run, results.suites[""][OVERALL] == PASS) for results in ended)
    joined = {test: "".join(row) for test, row in rows.items()}
    return ResultTable(job, tuple(results.run for results in kept), joined, suites, outcomes)
