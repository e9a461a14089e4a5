"""Bugs that may already cover a regression. A similar name is never a reason, and a bug's summary is never repeated."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from bot.failures.fingerprint import says_the_same
from bot.features.regression.analysis.failed_runs import is_specific
from bot.features.regression.analysis.signals import QUIET_GAP, shared_runs
from bot.formats.readiness import FailedRun, Regression, Triage
from bot.model.evidence import Link
from bot.model.report import Finding

MOST_SHOWN = 3
MOST_ERRORS_COMPARED = 4
TIED = "Sippy ties this regression to it"


class Duplicate(NamedTuple):
    triage: Triage
    reason: str

    @property
    def name(self) -> str:
        state = "resolved" if self.triage.resolved else "open"
        return f"{self.triage.key} ({(self.triage.bug and self.triage.bug.status) or state})"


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
    ours: Sequence[str],
    others: Sequence[Regression],
    errors: Mapping[int, str],
    own_key: str,
) -> list[Duplicate]:
    """`ours` and `errors` are fingerprints, the latter of some `others` by id. Open bugs come first."""
    found = [(3, Duplicate(triage, TIED)) for triage in (own.triages if own else ())]
    for other in others:
        shared = shared_runs(runs, other.failed_runs)
        same = any(is_specific(error) and says_the_same(error, errors.get(other.id, "")) for error in ours)
        reasons = ["the same error"] * same + [f"{shared} of the same failed runs"] * bool(shared)
        if reasons:
            found += [(len(reasons), Duplicate(triage, " and ".join(reasons))) for triage in other.triages]
    best: dict[str, Duplicate] = {}
    for _, duplicate in sorted(found, key=lambda pair: (bool(pair[1].triage.resolved), -pair[0])):
        if duplicate.triage.key not in ("", own_key):
            best.setdefault(duplicate.triage.key, duplicate)
    return list(best.values())[:MOST_SHOWN]


def duplicate_finding(duplicate: Duplicate, own_key: str) -> Finding:
    triage = duplicate.triage
    lead = "Likely a duplicate of" if own_key else "Filed as" if duplicate.reason == TIED else "May be the same as"
    summary = f"{lead} {duplicate.name}: {duplicate.reason}."
    links = (Link(triage.key, triage.url),) if triage.url.startswith("https://") else ()
    return Finding("regression-duplicate", summary, data={"key": triage.key}, links=links)
