"""A PR's failed jobs: whether each blocks the merge, what to do about it, and which share a cause."""

from collections.abc import Sequence
from enum import StrEnum, auto

from msgspec import Struct
from msgspec.structs import replace

from bot.failures.grouping import Tie, group_by_cause
from bot.features.pull.analysis.state import PullState
from bot.features.pull.parsers.prow_comments import TEST_REPORT, failure_rows
from bot.formats.github import Status
from bot.formats.links import parse_link
from bot.model.diagnosis import Action, Diagnosis
from bot.model.failure import Failure
from bot.model.run import Run

PROW_PREFIX = "ci/prow/"
MOST_RUNS = 20

_MOST_URGENT_FIRST: tuple[Action, ...] = ("fix", "override", "wait", "none", "retest")
# Prow's descriptions of a pod that its own cluster never ran or took away. Such a run leaves no log.
_LOST_POD = ("Pod scheduling timeout", "Pod pending timeout", "Pod got deleted unexpectedly", "Job pod was evicted")


class RunGap(StrEnum):
    NO_LINK = auto()
    OVER_LIMIT = auto()
    EXPIRED = auto()
    ERROR = auto()


class UnreadRun(Struct, frozen=True):
    """Why a job's run was not read. `error` is the message of a client or of the link parser."""

    gap: RunGap
    error: str = ""
    outage: bool = False


class FailedJob(Struct, frozen=True):
    """`required` is None when nothing says. Once its run has been tried, it has a `diagnosis` or is `unread`."""

    status: Status
    is_prow: bool
    required: bool | None = None
    command: str | None = None
    diagnosis: Diagnosis | None = None
    run: Run | None = None
    unread: UnreadRun | None = None

    @property
    def short_context(self) -> str:
        return self.status.context.removeprefix(PROW_PREFIX)

    @property
    def blocks(self) -> bool:
        return self.required is not False

    @property
    def run_id(self) -> str:
        return run.id if (run := self.status.run) else ""

    @property
    def description(self) -> str:
        """What its status says, unless that is only that it failed."""
        return "" if self.status.says == "Job failed." else self.status.says

    @property
    def failure(self) -> Failure | None:
        return self.diagnosis.cause.failure if self.diagnosis else None

    @property
    def lost_pod(self) -> bool:
        return self.unread is not None and self.status.says.startswith(_LOST_POD)

    @property
    def aborted(self) -> bool:
        return self.diagnosis is not None and self.diagnosis.category == "aborted"

    @property
    def action(self) -> Action:
        # This is the latest result on the latest commit, so the newer run that an abort implies does not exist.
        if self.lost_pod or self.aborted:
            return "retest"
        return self.diagnosis.advice.action if self.diagnosis else "none"

    def with_run(self, diagnosis: Diagnosis | None, run: Run | None) -> "FailedJob":
        """The run's own record fills in what Prow's comment did not say."""
        job = replace(self, diagnosis=diagnosis, run=run)
        if not run or not run.rerun_command:
            return job
        required = not run.optional if self.required is None else self.required
        return replace(job, required=required, command=self.command or run.rerun_command)


def failed_jobs(state: PullState) -> list[FailedJob]:
    """Those that block come first."""
    table = next((post.text for post in state.bot_posts if TEST_REPORT in post.text), "")
    rows = {row.context: row for row in failure_rows(table)}
    jobs = []
    for status in (status for status in (*state.statuses, *state.checks) if status.failed):
        row = rows.get(status.context)
        is_prow = bool(row or status.context.startswith(PROW_PREFIX) or _leads_to_prow(status))
        required = row.required if row else None
        if status.context in state.tide.jobs:
            required = True
        elif required is None and state.tide.in_pool:
            required = False
        jobs.append(FailedJob(status, is_prow, required, row.command if row else None))
    return sorted(jobs, key=lambda job: (not job.blocks, job.short_context))


def by_cause(jobs: Sequence[FailedJob]) -> list[list[FailedJob]]:
    """Jobs with one cause and one advice together. Groups that block come first, the most urgent ahead."""
    groups = []
    for action in _MOST_URGENT_FIRST:
        advised = [job for job in jobs if job.action == action]
        for group in group_by_cause(advised, lambda job: job.failure, _ties(advised)):
            groups.append(sorted(group.members, key=lambda job: not job.blocks))
    return sorted(groups, key=lambda group: not group[0].blocks)


def _ties(jobs: Sequence[FailedJob]) -> list[Tie]:
    """Joins jobs that have no diagnosis for the same reason, and whose statuses say the same."""
    first: dict[tuple[bool, str, UnreadRun | None], int] = {}
    return [
        Tie(first.setdefault((job.is_prow, job.description, job.unread), index), index, "unread")
        for index, job in enumerate(jobs)
        if not job.diagnosis
    ]


def _leads_to_prow(status: Status) -> bool:
    url = status.target_url or ""
    return bool(status.run) or ("/view/" in url and parse_link(url) is not None)
