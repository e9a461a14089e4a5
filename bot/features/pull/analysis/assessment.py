"""The two conclusions about a PR: why it is not merging, and what is worth rerunning."""

from collections.abc import Mapping, Sequence
from enum import StrEnum, auto

from msgspec import Struct
from msgspec.structs import replace

from bot.features.pull.analysis.blockers import Blocker, BlockerKind, find_blockers
from bot.features.pull.analysis.bugs import BugValidity, TitleBug, judge_bugs
from bot.features.pull.analysis.ignored_commands import IgnoredCommand, ignored_commands
from bot.features.pull.analysis.jobs import FailedJob, by_cause
from bot.features.pull.analysis.reruns import RerunPlan, RerunReason, plan_reruns
from bot.features.pull.analysis.state import PullState
from bot.model.diagnosis import Advice, Cause, Confidence, Diagnosis, Owner
from bot.model.evidence import quote
from bot.model.failure import Failure


class PullProgress(StrEnum):
    """A PR's cause where it has no blocker."""

    MERGED = auto()
    CLOSED = auto()
    TIDE_RETESTING = auto()
    IN_POOL = auto()
    PARTLY_UNREAD = auto()
    JOBS_RUNNING = auto()
    OUTSIDE_POOL = auto()
    TIDE_SILENT = auto()
    NO_JOB_RAN = auto()
    JOBS_UNSTARTED = auto()
    NO_JOB_FAILED = auto()


class PullAssessment(Struct, frozen=True):
    """`next_blocker` is the one to deal with now."""

    state: PullState
    diagnosis: Diagnosis
    plan: RerunPlan
    jobs: tuple[FailedJob, ...] = ()
    blockers: tuple[Blocker, ...] = ()
    next_blocker: Blocker | None = None
    bugs: tuple[BugValidity, ...] = ()
    ignored: tuple[IgnoredCommand, ...] = ()


def assess_finished(state: PullState) -> PullAssessment:
    """For a PR that is no longer open."""
    progress = PullProgress.MERGED if state.pull.merged else PullProgress.CLOSED
    plan = RerunPlan(Advice("none", RerunReason.NOT_OPEN))
    return PullAssessment(state, Diagnosis(progress.value, Cause(progress), (), "proven", plan.advice), plan)


def assess_merge(state: PullState, jobs: Sequence[FailedJob], from_jira: Mapping[str, TitleBug]) -> PullAssessment:
    plan, bugs = plan_reruns(state, jobs, optional_too=False), judge_bugs(state, from_jira)
    blockers = tuple(find_blockers(state, jobs, plan.command, bugs))
    first = blockers[0] if blockers else None
    if first:
        blocking = [job for job in jobs if job.blocks]
        inferred = any(job.required is None or job.diagnosis for job in blocking)
        diagnosis = _from_jobs("blocked", first.kind, blocking, "likely" if inferred else "proven", plan)
        if first.kind is BlockerKind.FAILED_JOBS and plan.advice.action in ("wait", "none"):
            # Something that can be done meanwhile goes before waiting.
            first = next((blocker for blocker in blockers if blocker.command), first)
    else:
        diagnosis = _unblocked(state, plan.advice)
    diagnosis = _with_every_cause(diagnosis, jobs)
    return PullAssessment(state, diagnosis, plan, tuple(jobs), blockers, first, bugs, ignored_commands(state))


def assess_reruns(state: PullState, jobs: Sequence[FailedJob]) -> PullAssessment:
    if not jobs:
        plan = RerunPlan(Advice("none", RerunReason.NO_BLOCKING_FAILURE))
        if state.placeholders and not state.pending:
            unstarted = Cause(PullProgress.JOBS_UNSTARTED)
            return PullAssessment(state, Diagnosis("unstarted", unstarted, (), "proven", plan.advice), plan)
        cause = Cause(PullProgress.NO_JOB_FAILED if state.statuses else PullProgress.NO_JOB_RAN)
        category = "running" if state.pending or not state.statuses else "passed"
        return PullAssessment(state, Diagnosis(category, cause, (), "proven", plan.advice), plan)
    plan = plan_reruns(state, jobs, optional_too=True)
    category = "blocked" if any(job.blocks for job in jobs) else "optional"
    kind = BlockerKind.CONFLICT if state.conflicted else BlockerKind.FAILED_JOBS
    confidence: Confidence = "unknown" if all(job.action == "none" for job in jobs) else "likely"
    diagnosis = _with_every_cause(_from_jobs(category, kind, jobs, confidence, plan), jobs)
    return PullAssessment(state, diagnosis, plan, tuple(jobs))


def _from_jobs(
    category: str, kind: BlockerKind, jobs: Sequence[FailedJob], confidence: Confidence, plan: RerunPlan
) -> Diagnosis:
    """Has a quote and a job's owner only if the jobs share one cause, since the headline states no more than one."""
    groups = by_cause(jobs)
    found = [diagnosis for group in groups if (diagnosis := group[0].diagnosis)]
    only = found[0] if len(found) == len(groups) == 1 else None
    if kind is BlockerKind.FAILED_JOBS:
        cause = Cause(kind, found[0].cause.failure if found else Failure())
        owner = only.owner if only else Owner()
    else:
        cause, owner = Cause(kind), Owner("change" if kind is BlockerKind.CONFLICT else "unknown")
    return Diagnosis(category, cause, only.evidence[:1] if only else (), confidence, plan.advice, owner)


def _with_every_cause(diagnosis: Diagnosis, jobs: Sequence[FailedJob]) -> Diagnosis:
    """Gives it one failure for each group of failed jobs, the optional ones too."""
    failures = dict.fromkeys(failure for group in by_cause(jobs) if (failure := group[0].failure))
    return replace(diagnosis, other_failures=tuple(each for each in failures if each != diagnosis.cause.failure))


def _unblocked(state: PullState, advice: Advice) -> Diagnosis:
    tide = state.tide_status
    evidence = (quote(tide.says, "tide", tide.target_url),) if tide and tide.says else ()
    if state.tide.retesting:
        return Diagnosis("running", Cause(PullProgress.TIDE_RETESTING), evidence, "proven", advice)
    if state.tide.in_pool:
        return Diagnosis("passed", Cause(PullProgress.IN_POOL), (), "proven", advice)
    if state.unread:
        return Diagnosis("unknown", Cause(PullProgress.PARTLY_UNREAD), evidence, "unknown", advice)
    if state.pending:
        return Diagnosis("running", Cause(PullProgress.JOBS_RUNNING), evidence, "proven", advice)
    progress = PullProgress.OUTSIDE_POOL if tide else PullProgress.TIDE_SILENT
    return Diagnosis("unknown", Cause(progress), evidence, "unknown", advice)
