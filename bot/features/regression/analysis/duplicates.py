"""Finds the bugs that may already cover a regression, by Sippy's triages, shared runs and the same error."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.failures.key import same_failure
from bot.formats.jira_issue import is_later_key
from bot.formats.readiness import FailedRun, Regression, Triage
from bot.model.failure import Failure
from bot.statistics.shared_runs import QUIET_GAP, shared_runs

MOST_SHOWN = 3
MOST_ERRORS_COMPARED = 4


class Duplicate(Struct, frozen=True):
    """`is_filed` says that Sippy ties this very regression to the bug, and `is_newer` that it came after ours."""

    triage: Triage
    is_filed: bool = False
    same_error: bool = False
    shared_runs: int = 0
    is_newer: bool = False


def with_other_bugs(regressions: Iterable[Regression], own_key: str) -> list[Regression]:
    return [other for other in regressions if any(triage.key not in ("", own_key) for triage in other.triages)]


def worth_comparing(
    others: Sequence[Regression], test: str, component: str, runs: Sequence[FailedRun]
) -> list[Regression]:
    """The few whose error is worth fetching: failing at about the same time, the most alike first, one for each bug."""
    start, end = runs[0].started - QUIET_GAP, runs[-1].started + QUIET_GAP
    ids = {run.id for run in runs}

    def likeness(other: Regression) -> tuple[bool, ...]:
        return other.test_name == test, other.component == component, any(run.id in ids for run in other.failed_runs)

    at_the_time = (other for other in others if any(start <= run.started <= end for run in other.failed_runs))
    by_bug: dict[str, Regression] = {}
    for other in sorted(at_the_time, key=likeness, reverse=True):
        by_bug.setdefault(other.triages[0].key, other)
    return list(by_bug.values())[:MOST_ERRORS_COMPARED]


def find_duplicates(
    own: Regression | None,
    runs: Sequence[FailedRun],
    ours: Sequence[Failure],
    others: Sequence[Regression],
    theirs: Mapping[int, Failure],
    own_key: str,
) -> list[Duplicate]:
    """`theirs` are the failures of some `others`, by id. Open bugs come first."""
    found = [Duplicate(triage, is_filed=True) for triage in (own.triages if own else ())]
    for other in others:
        shared = shared_runs(runs, other.failed_runs)
        same = any(same_failure(failure, theirs.get(other.id)) for failure in ours)
        if same or shared:
            found += [Duplicate(triage, same_error=same, shared_runs=shared) for triage in other.triages]
    best: dict[str, Duplicate] = {}
    for duplicate in sorted(found, key=_rank):
        if duplicate.triage.key not in ("", own_key):
            best.setdefault(
                duplicate.triage.key, replace(duplicate, is_newer=is_later_key(duplicate.triage.key, own_key))
            )
    return list(best.values())[:MOST_SHOWN]


def _rank(duplicate: Duplicate) -> tuple[bool, bool, bool]:
    has_both_signs = duplicate.same_error and duplicate.shared_runs
    return bool(duplicate.triage.resolved), not duplicate.is_filed, not has_both_signs
