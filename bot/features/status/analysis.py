"""Which of the failures that the bot has seen are widespread, and whether each has recovered."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from bot.failures.grouping import group_by_cause
from bot.failures.sighting import Sighting
from bot.model.diagnosis import Advice, Cause, Diagnosis
from bot.runs.records import RunDiagnosis

# Runs are dated by their start, and many take four hours.
RECENT_SECONDS = 12 * 3600
LOOK_BACK_SECONDS = 48 * 3600
MOST_CAUSES = 6
SEVERAL = 2
# Two authors can each forget to format or to vendor.
SEVERAL_SLIPS = 3

# `failing`: no later run has ended. `unclear`: later runs failed in other ways, or could not be read.
OutageState = Literal["failing", "unclear", "recovered"]
_WORST_FIRST: tuple[OutageState, ...] = ("failing", "unclear", "recovered")


class LaterRun(Struct, frozen=True):
    job: str
    id: str
    url: str
    passed: bool


class SharedCause(Struct, frozen=True):
    """`sightings` are newest first. `later` are the runs of the jobs checked that have ended since the newest of them.

    `found` is the diagnosis of a run with this cause, if one could be read.
    """

    sightings: tuple[Sighting, ...]
    found: RunDiagnosis | None = None
    later: tuple[LaterRun, ...] = ()
    jobs_checked: int = 0

    @property
    def pulls(self) -> set[str]:
        return {seen.pull for seen in self.sightings if seen.pull}

    @property
    def jobs(self) -> set[str]:
        return {seen.job for seen in self.sightings}

    @property
    def passes(self) -> list[LaterRun]:
        return [run for run in self.later if run.passed]

    @property
    def state(self) -> OutageState:
        if self.passes:
            return "recovered"
        return "unclear" if self.later or not self.jobs_checked else "failing"


class CiStatus(Struct, frozen=True):
    """`runs` and `jobs` count the recent failed runs that the bot knows of. `unchecked` causes were over the limit."""

    causes: tuple[SharedCause, ...]
    diagnosis: Diagnosis
    runs: int
    jobs: int
    unchecked: int
    now: float


def widespread(seen: Sequence[Sighting], now: float) -> list[tuple[Sighting, ...]]:
    """The sightings of each cause that has lately hit several PRs or jobs, the most widespread first."""
    groups = [group.members for group in group_by_cause(seen, lambda each: each.failure)]
    groups = [group for group in groups if _reach(_recent(group, now)) >= SEVERAL]
    groups.sort(key=lambda group: (_reach(_recent(group, now)), len(group), group[0].is_deeper), reverse=True)
    # A run is seen with its first verdict and with what lies behind that, which would list one outage twice.
    listed: set[str] = set()
    kept = []
    for group in groups:
        if _reach(each for each in _recent(group, now) if each.run_id not in listed) >= SEVERAL:
            kept.append(group)
            listed.update(each.run_id for each in group)
    return kept


def assess(seen: Sequence[Sighting], checked: Sequence[SharedCause], unchecked: int, now: float) -> CiStatus:
    causes = sorted((c for c in checked if not _is_each_authors_own(c)), key=lambda c: _WORST_FIRST.index(c.state))
    recent = _recent(seen, now)
    runs, jobs = len({each.run_id for each in recent}), len({each.job for each in recent})
    return CiStatus(tuple(causes), _diagnosis(causes), runs, jobs, unchecked, now)


def _recent(seen: Iterable[Sighting], now: float) -> list[Sighting]:
    return [each for each in seen if each.at >= now - RECENT_SECONDS]


def _reach(seen: Iterable[Sighting]) -> int:
    """A PR counts once however many of its jobs failed, since its own change can fail them all."""
    return len({each.pull or each.job for each in seen})


def _is_each_authors_own(cause: SharedCause) -> bool:
    is_slip = cause.found and cause.found.diagnosis.advice.action == "fix" and not cause.found.tests.names
    only_pulls = all(each.pull for each in cause.sightings)
    return bool(is_slip and only_pulls and (len(cause.pulls) < SEVERAL_SLIPS or cause.passes))


def _diagnosis(causes: Sequence[SharedCause]) -> Diagnosis:
    if not causes:
        return Diagnosis("unknown", Cause("none-seen"))
    lead = causes[0]
    first, *others = (cause.sightings[0].failure for cause in causes)
    is_over = lead.state == "recovered"
    return Diagnosis(
        "recovered" if is_over else "outage",
        Cause(lead.state, first),
        lead.found.diagnosis.evidence[:1] if lead.found else (),
        "likely",
        Advice("retest" if is_over else "none", lead.state),
        other_failures=tuple(others),
    )
