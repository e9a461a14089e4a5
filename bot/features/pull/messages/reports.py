"""Puts together the replies about a PR."""

from collections.abc import Sequence

from msgspec.structs import asdict, replace

from bot.features.pull.analysis.assessment import PullAssessment, PullProgress
from bot.features.pull.analysis.blockers import START_PIPELINE, BlockerKind
from bot.features.pull.analysis.jobs import FailedJob, by_cause
from bot.features.pull.analysis.state import PullState
from bot.features.pull.messages.blockers import blocker_text
from bot.features.pull.messages.bugs import unblocking_bug_finding
from bot.features.pull.messages.commands import ignored_finding
from bot.features.pull.messages.jobs import (
    MOST_CAUSES,
    RunReports,
    Told,
    advice_summary,
    cause_lines,
    group_finding,
    job_cause,
    plan_step,
    plan_suggestions,
    unread_of,
)
from bot.model.diagnosis import Advice
from bot.model.report import SUMMARY_LIMIT, Finding, Report, Retest, Subject, Verdict
from bot.text.wording import clip, counted

MOST_PHRASES = 5
MOST_CONTEXT = 2

_IN_TURN = "Nothing to do: Tide merges it in its turn."
_ASK_AGAIN = "Tide looks about once a minute; ask again after that."
# The verdict, and the next step.
_PROGRESS: dict[str, tuple[str, str]] = {
    PullProgress.MERGED: ("It has merged into {branch}.", "Nothing to do: a merged PR's jobs cannot be rerun."),
    PullProgress.CLOSED: (
        "It was closed without merging.",
        "Its jobs can run only if the author or a collaborator reopens it.",
    ),
    PullProgress.TIDE_RETESTING: (
        "Nothing blocks it. Tide is retesting it against the latest {branch} before merging.",
        _IN_TURN,
    ),
    PullProgress.IN_POOL: ("Nothing blocks it: it is in Tide's merge pool.", _IN_TURN),
    PullProgress.PARTLY_UNREAD: (
        "The bot found no obstacle, but could not read everything about this PR.",
        "Ask again in a few minutes.",
    ),
    PullProgress.JOBS_RUNNING: ("No required job has failed. {running}", "Wait for the jobs."),
    PullProgress.OUTSIDE_POOL: (
        "The bot found no obstacle, yet Tide has not taken it into the merge pool.",
        _ASK_AGAIN,
    ),
    PullProgress.TIDE_SILENT: (
        "No required job has failed, and Tide has not said what else this PR needs.",
        _ASK_AGAIN,
    ),
    PullProgress.NO_JOB_RAN: ("No job has run on it yet.", "Nothing to rerun."),
    PullProgress.JOBS_UNSTARTED: (
        "No job has failed on its latest commit. {running}",
        "Nothing to rerun; this starts the required ones.",
    ),
    PullProgress.NO_JOB_FAILED: ("No job has failed on its latest commit. {running}", "Nothing to rerun."),
}
_BEFORE_JOBS = (BlockerKind.CONFLICT, BlockerKind.UNTRUSTED)


def merge_report(found: PullAssessment, runs: RunReports) -> Report:
    state = found.state
    texts = {blocker: blocker_text(blocker, found, runs) for blocker in found.blockers}
    if found.next_blocker:
        summary = _not_merging([text.phrase for text in texts.values()])
        step, command = texts[found.next_blocker].step, found.next_blocker.command
    else:
        (summary, step), command = _progress(found), None
    before = [text for blocker, text in texts.items() if blocker.kind in _BEFORE_JOBS]
    after = [text for blocker, text in texts.items() if blocker.kind not in _BEFORE_JOBS]
    blocking = [job for job in found.jobs if job.blocks]
    causes = _causes(blocking, runs)
    ignored = [ignored_finding(command) for command in found.ignored]
    if ignored:
        ignored[-1] = replace(ignored[-1], in_headline=True)
    said = (
        *causes,
        *_elsewhere(blocking, runs),
        *(finding.summary for finding in ignored[-1:]),
    )
    findings = (
        *(finding for text in before for finding in text.findings),
        *_job_findings(found.jobs, blocking, runs),
        *(unblocking_bug_finding(bug, state) for bug in found.bugs if bug.valid is not None and not state.jira_label),
        *(finding for text in after for finding in text.findings),
        *ignored,
    )
    suggestions = (
        *(suggestion for text in before for suggestion in text.suggestions),
        *plan_suggestions(found.plan, runs),
        *(suggestion for text in after for suggestion in text.suggestions),
    )
    report = _report(found, runs, summary, step, command, findings)
    return replace(
        report,
        suggestions=suggestions,
        context=(*said, *(_other_jobs(found) if len(said) < MOST_CONTEXT or causes[1:] else ())),
    )


def first_report(found: PullAssessment) -> Report:
    """The reply while the runs are being read. It advises nothing, since their causes could overturn any advice."""
    report = merge_report(found, {})
    return replace(
        report,
        context=(f"Reading {counted(sum(bool(job.run_id) for job in found.jobs), 'failed run')} for the cause.",),
        retest=Retest(),
        suggestions=(),
        findings=(report.findings[0], *(replace(finding, in_headline=False) for finding in report.findings[1:])),
        diagnosis=replace(found.diagnosis, advice=Advice()),
    )


def rerun_report(found: PullAssessment, runs: RunReports) -> Report:
    if not found.jobs:
        return progress_report(found)
    conflict = "No rerun can pass, because it has a merge conflict."
    summary = conflict if found.state.conflicted else advice_summary(found.jobs, "failed jobs", runs)
    step = plan_step(found.plan, found.state.pull.base.ref, runs)
    told = found.jobs if found.jobs[1:] and not found.state.conflicted else ()
    findings = _job_findings(found.jobs, told, runs)
    report = _report(found, runs, summary, step, found.plan.command, findings)
    return replace(
        report,
        context=(*_causes(told, runs), *_elsewhere(told, runs)),
        suggestions=tuple(plan_suggestions(found.plan, runs)),
    )


def progress_report(found: PullAssessment) -> Report:
    """For a PR that is no longer open, or has no job to rerun."""
    summary, step = _progress(found)
    command = START_PIPELINE if found.diagnosis.cause.kind == PullProgress.JOBS_UNSTARTED else None
    return _report(found, {}, summary, step, command, ())


def _progress(found: PullAssessment) -> tuple[str, str]:
    summary, step = _PROGRESS[found.diagnosis.cause.kind]
    return summary.format(branch=found.state.pull.base.ref, running=_running(found.state)), step


def _not_merging(phrases: Sequence[str]) -> str:
    *most, last = [*phrases[:MOST_PHRASES], "more, listed in the details"] if phrases[MOST_PHRASES:] else phrases
    return f"Not merging: {', '.join(most)}, and {last}." if most else f"Not merging: {last}."


def _causes(blocking: Sequence[FailedJob], runs: RunReports) -> list[str]:
    groups = by_cause(blocking)
    if len(groups) != 1:
        return cause_lines(groups, runs)
    report = runs.get(blocking[0].status.run)
    # The verdict's quote stands just above, and may be the cause word for word.
    cause = (
        report.place if report and report.quotes == "repeats-cause" and report.place else job_cause(blocking[0], runs)
    )
    return [f"One cause: {cause}" if len(blocking) > 1 and blocking[0].diagnosis else cause]


def _elsewhere(jobs: Sequence[FailedJob], runs: RunReports) -> Sequence[str]:
    """What other runs or the change say of the cause, if there is only one."""
    return runs[jobs[0].status.run].context[:1] if len(by_cause(jobs)) == 1 and jobs[0].diagnosis else ()


def _job_findings(jobs: Sequence[FailedJob], told: Sequence[FailedJob], runs: RunReports) -> list[Finding]:
    """`told` are the jobs whose causes the headline gives, as far as it has room."""
    leaders = [group[0] for group in by_cause(told)]
    how: Told = "whole" if len(leaders) == 1 else "cause"
    return [group_finding(group, runs, how if group[0] in leaders[:MOST_CAUSES] else "") for group in by_cause(jobs)]


def _other_jobs(found: PullAssessment) -> list[str]:
    optional = sum(not job.blocks for job in found.jobs)
    parts = [f"{counted(optional, 'optional job')} failed, which does not block the merge."] if optional else []
    if found.blockers and all(blocker.kind is not BlockerKind.UNSTARTED_JOBS for blocker in found.blockers):
        parts += filter(None, [_running(found.state)])
    return [" ".join(parts)] if parts else []


def _running(state: PullState) -> str:
    running, held = len(state.pending), len(state.placeholders)
    parts = [f"{counted(running, 'job is', 'jobs are')} still running or waiting to start."] if running else []
    parts += [f"The pipeline has not started {counted(held, 'second-stage job')}."] if held else []
    return " ".join(parts)


def _report(
    found: PullAssessment, runs: RunReports, summary: str, step: str, command: str | None, findings: Sequence[Finding]
) -> Report:
    state, diagnosis, summary = found.state, found.diagnosis, clip(summary, SUMMARY_LIMIT)
    rerun_ids = [job.run_id for rerun in found.plan.reruns if rerun.command == command for job in rerun.jobs]
    data = {"pull": asdict(state.head), "rerun_ids": rerun_ids}
    title = f"{state.link.repo}#{state.link.number} {clip(state.pull.title, 80)}"
    return Report(
        Verdict(diagnosis.category, summary, diagnosis.evidence, diagnosis.confidence),
        Retest(diagnosis.advice.action, command, step),
        findings=(Finding("pull-state", summary, data=data, in_headline=True, topic="aside"), *findings),
        unread=(*state.unread, *unread_of(found.jobs, runs)),
        subject=Subject("pull", title, state.pull.html_url or None),
        diagnosis=diagnosis,
        offer=found.plan.offer(state) if command == found.plan.command else None,
    )
