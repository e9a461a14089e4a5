"""The fewest commands that rerun exactly the jobs worth rerunning. Every e2e run builds a cluster."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.features.pull.analysis.jobs import FailedJob
from bot.formats.rerun_commands import RETEST, RETEST_REQUIRED, names_in, rerun_of
from bot.model.report import Suggestion
from bot.text.wording import listed

WHO = "anyone, on a trusted PR"

_REHEARSAL = re.compile(r"/pj-rehearse [A-Za-z0-9][\w.-]{0,250}", re.ASCII)
_CONTEXT = re.compile(r"[A-Za-z0-9][\w./-]{0,250}", re.ASCII)


class Rerun(NamedTuple):
    command: str
    jobs: tuple[FailedJob, ...]

    @property
    def reason(self) -> str:
        if len(self.jobs) == 1:
            return self.jobs[0].retest.reason or "A rerun will probably pass."
        which = {RETEST: "failed jobs", RETEST_REQUIRED: "required jobs that failed"}.get(self.command)
        if which:
            return f"Reruns the {len(self.jobs)} {which}; each is likely to pass."
        jobs = "jobs" if any(job.blocks for job in self.jobs) else "optional jobs"
        return f"Reruns only the {len(self.jobs)} {jobs} that are likely to pass."

    def suggestion(self, caveat: str = "") -> Suggestion:
        return Suggestion("github", self.command, f"{self.reason} {caveat}".strip(), WHO)


def reruns(jobs: Sequence[FailedJob], optional_too: bool) -> list[Rerun]:
    """`jobs` are all that failed. The most useful command comes first."""
    prow = [job for job in jobs if job.is_prow]
    blocking, optional = [job for job in prow if job.blocks], [job for job in prow if not job.blocks]
    if optional_too and optional and _all_worth_it(prow):
        return [Rerun(RETEST, tuple(prow))]
    # /retest-required would skip a job that only might be required, so such a job has to be named.
    if _all_worth_it(blocking) and all(job.required for job in blocking):
        found = [Rerun(RETEST_REQUIRED, tuple(blocking))]
    else:
        found = list(_by_name(blocking))
    return [*found, *_by_name(optional)] if optional_too else found


def override(jobs: Sequence[FailedJob]) -> Suggestion | None:
    """One unknown name voids the whole command, so a context that is not a plain word is left out."""
    stuck = [j for j in jobs if j.blocks and j.retest.advice == "override" and _CONTEXT.fullmatch(j.status.context)]
    if not stuck:
        return None
    command = " ".join(["/override", *(job.status.context for job in stuck)])
    reason = f"Only if they agree that the failure of {listed([job.name for job in stuck])} is not this PR's."
    return Suggestion("github", command, reason, "a repository admin")


def _all_worth_it(jobs: Sequence[FailedJob]) -> bool:
    """Whether a blanket command is right. For one job its own command is as short, and says what it does."""
    return len(jobs) > 1 and all(job.retest.advice == "retest" and not _is_rehearsal(job) for job in jobs)


def _by_name(jobs: Sequence[FailedJob]) -> Iterator[Rerun]:
    worth = [job for job in jobs if job.retest.advice == "retest"]
    if named := [job for job in worth if names_in(job.command) and not _is_rehearsal(job)]:
        yield Rerun(rerun_of([name for job in named for name in names_in(job.command)]), tuple(named))
    for job in filter(_is_rehearsal, worth):
        if _REHEARSAL.fullmatch(command := job.retest.command or ""):
            yield Rerun(command, (job,))


def _is_rehearsal(job: FailedJob) -> bool:
    """These belong to another plugin, and /retest leaves them alone."""
    return job.status.context.startswith("ci/rehearse/") or (job.retest.command or "").startswith("/pj-rehearse")
