"""The fewest commands that rerun exactly the jobs worth rerunning, since every e2e run builds a cluster."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto

from msgspec import Struct

from bot.features.pull.analysis.jobs import FailedJob
from bot.features.pull.analysis.state import PullState
from bot.formats.rerun_commands import RETEST, RETEST_REQUIRED, is_rerun, names_in, rerun_of
from bot.model.diagnosis import Action, Advice
from bot.model.run import RetestOffer

_REHEARSAL = re.compile(r"/pj-rehearse [A-Za-z0-9][\w.-]{0,250}", re.ASCII)
_CONTEXT = re.compile(r"[A-Za-z0-9][\w./-]{0,250}", re.ASCII)


class RerunReason(StrEnum):
    CONFLICT = auto()
    FIX_FIRST = auto()
    LIKELY_TO_PASS = auto()
    BROKEN_FOR_EVERYONE = auto()
    WOULD_FAIL_AGAIN = auto()
    UNEXPLAINED = auto()
    NO_BLOCKING_FAILURE = auto()
    NOT_OPEN = auto()


class JobCommand(Struct, frozen=True):
    command: str
    jobs: tuple[FailedJob, ...]


class RerunPlan(Struct, frozen=True):
    """`advice` is about `jobs`, and `command` carries it out. `reruns` has the most useful command first."""

    advice: Advice
    jobs: tuple[FailedJob, ...] = ()
    command: str | None = None
    reruns: tuple[JobCommand, ...] = ()
    override: JobCommand | None = None

    def offer(self, state: PullState) -> RetestOffer | None:
        """What a Retest button would post. Without the commit and every run's id, a click could not be checked."""
        run_ids = tuple(job.run_id for job in self.jobs)
        if self.command and is_rerun(self.command) and state.head.sha and all(run_ids):
            return RetestOffer(state.head, self.command, run_ids)
        return None


def plan_reruns(state: PullState, jobs: Sequence[FailedJob], optional_too: bool) -> RerunPlan:
    """`jobs` are all that failed."""
    if state.conflicted:
        return RerunPlan(Advice("fix", RerunReason.CONFLICT))
    blocking = tuple(job for job in jobs if job.blocks)
    reruns, override = tuple(_reruns(jobs, optional_too)), _override(blocking)

    def advised(action: Action) -> tuple[FailedJob, ...]:
        return tuple(job for job in blocking if job.action == action)

    def plan(action: Action, reason: RerunReason, about: tuple[FailedJob, ...], by: JobCommand | None) -> RerunPlan:
        return RerunPlan(Advice(action, reason), about, by.command if by else None, reruns, override)

    if broken := advised("fix"):
        return plan("fix", RerunReason.FIX_FIRST, broken, None)
    if reruns:
        return plan("retest", RerunReason.LIKELY_TO_PASS, reruns[0].jobs, reruns[0])
    if stuck := advised("override"):
        return plan("override", RerunReason.BROKEN_FOR_EVERYONE, stuck, override)
    if waiting := advised("wait"):
        return plan("wait", RerunReason.WOULD_FAIL_AGAIN, waiting, None)
    return plan("none", RerunReason.UNEXPLAINED if blocking else RerunReason.NO_BLOCKING_FAILURE, blocking, None)


def _reruns(jobs: Sequence[FailedJob], optional_too: bool) -> Iterator[JobCommand]:
    prow = [job for job in jobs if job.is_prow]
    blocking, optional = [job for job in prow if job.blocks], [job for job in prow if not job.blocks]
    if optional_too and optional and _all_worth_it(prow):
        yield JobCommand(RETEST, tuple(prow))
        return
    # /retest-required would skip a job that only might be required, so such a job has to be named.
    if _all_worth_it(blocking) and all(job.required for job in blocking):
        yield JobCommand(RETEST_REQUIRED, tuple(blocking))
    else:
        yield from _by_name(blocking)
    if optional_too:
        yield from _by_name(optional)


def _override(blocking: Sequence[FailedJob]) -> JobCommand | None:
    """One unknown name voids the whole command, so a context that is not a plain word is left out."""
    stuck = tuple(job for job in blocking if job.action == "override" and _CONTEXT.fullmatch(job.status.context))
    return JobCommand(" ".join(["/override", *(job.status.context for job in stuck)]), stuck) if stuck else None


def _all_worth_it(jobs: Sequence[FailedJob]) -> bool:
    """Whether a blanket command is right. For one job its own command is as short, and says what it does."""
    return len(jobs) > 1 and all(job.action == "retest" and not _is_rehearsal(job) for job in jobs)


def _by_name(jobs: Sequence[FailedJob]) -> Iterator[JobCommand]:
    worth = [job for job in jobs if job.action == "retest"]
    if named := [job for job in worth if names_in(job.command) and not _is_rehearsal(job)]:
        yield JobCommand(rerun_of([name for job in named for name in names_in(job.command)]), tuple(named))
    for job in filter(_is_rehearsal, worth):
        if _REHEARSAL.fullmatch(command := _own_command(job)):
            yield JobCommand(command, (job,))


def _is_rehearsal(job: FailedJob) -> bool:
    """These belong to another plugin, and /retest leaves them alone."""
    return job.status.context.startswith("ci/rehearse/") or _own_command(job).startswith("/pj-rehearse")


def _own_command(job: FailedJob) -> str:
    return (job.run and job.run.rerun_command) or job.command or ""
