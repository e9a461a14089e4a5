"""Why a job's runs fail: the causes that its failed runs share, and whether one of them has broken the job."""

from collections.abc import Sequence

from msgspec import Struct

from bot.failures.grouping import group_by_cause
from bot.formats.testgrid import RunColumn
from bot.runs.history.table import change_of
from bot.runs.records import RunDiagnosis
from bot.statistics.job_history import JobHistory

MOST_DIAGNOSED = 12
FEWEST_BROKEN = 3
# A broken job still loses the odd run to something else before it reaches the break.
BROKEN_SHARE = 0.75


class FailedColumn(Struct, frozen=True):
    run: RunColumn
    found: RunDiagnosis


class Breakage(Struct, frozen=True):
    """`failed` runs in a row have failed from `since` on. `alike` of the `read` among them have the leading cause."""

    since: RunColumn
    failed: int
    read: int
    alike: int


class JobCauses(Struct, frozen=True):
    """Each group has one cause, newest run first. The one that broke the job leads, and then the commonest."""

    groups: tuple[tuple[FailedColumn, ...], ...] = ()
    breakage: Breakage | None = None

    @property
    def read(self) -> int:
        return sum(map(len, self.groups))

    @property
    def shared(self) -> list[tuple[FailedColumn, ...]]:
        return [group for group in self.groups if len(group) > 1]


def runs_to_diagnose(history: JobHistory) -> list[RunColumn]:
    """The newest failed runs, and the first since the last pass however long ago that was."""
    if len(history.streak) > MOST_DIAGNOSED:
        return [*history.streak[: MOST_DIAGNOSED - 1], history.streak[-1]]
    return history.failed_runs[:MOST_DIAGNOSED]


def find_causes(history: JobHistory, diagnosed: Sequence[FailedColumn]) -> JobCauses:
    """`diagnosed` are newest first."""
    groups = [group.members for group in group_by_cause(diagnosed, lambda each: each.found.failure)]
    groups.sort(key=len, reverse=True)
    for group in groups:
        if breakage := _breakage(group, history.streak, diagnosed):
            return JobCauses((group, *(other for other in groups if other is not group)), breakage)
    return JobCauses(tuple(groups))


def _breakage(
    group: Sequence[FailedColumn], streak: list[RunColumn], diagnosed: Sequence[FailedColumn]
) -> Breakage | None:
    """One PR that is retested again and again does not break the job."""
    alike = [each.run for each in group if each.run in streak]
    if len(set(map(change_of, alike))) < FEWEST_BROKEN:
        return None
    since = streak[: streak.index(alike[-1]) + 1]
    read = sum(each.run in since for each in diagnosed)
    return Breakage(alike[-1], len(since), read, len(alike)) if len(alike) >= BROKEN_SHARE * read else None
